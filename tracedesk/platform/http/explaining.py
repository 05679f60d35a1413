"""Turns msgspec's validation errors into sentences that name the field and what it must be."""

import re
from typing import Any

from msgspec import ValidationError, inspect

_STEP = re.compile(r"\.([^.\[]+)|\[[^\]]*\]")
_FIELD_FAULT = re.compile(r"Object (contains unknown|missing required) field `(.*)`", re.S)


def explain(error: ValidationError, expected: Any, noun: str) -> str:
    """`noun` is what a part of the input is called: "field" or "query parameter"."""
    fault, _, location = str(error).partition(" - at `$")
    location = location.removesuffix("`")
    if named := _FIELD_FAULT.fullmatch(fault):
        name = f"{location}.{named[2][:100]}".lstrip(".")
        return f"unknown {noun} `{name}`" if named[1] == "contains unknown" else f"the {noun} `{name}` is required"
    subject = f"`{location.lstrip('.')}`" if location else "the body"
    if not fault.startswith(("Expected ", "Invalid ", "Number ")):  # a schema's own check, already a sentence
        return f"{subject}: {fault}" if location else fault
    if requirement := _requirement(_type_at(inspect.type_info(expected), location)):
        return f"{subject} must be {requirement}"
    return f"{subject} is not valid: {fault[0].lower()}{fault[1:200]}"


def _alternatives(type: inspect.Type) -> list[inspect.Type]:
    if isinstance(type, inspect.Metadata):
        return [type, *_alternatives(type.type)]
    if isinstance(type, inspect.UnionType):
        return [found for member in type.types for found in _alternatives(member)]
    return [type]


def _type_at(type: inspect.Type, location: str) -> inspect.Type:
    for name in _STEP.findall(location):
        inner: inspect.Type = inspect.AnyType()
        for option in _alternatives(type):
            if name and isinstance(option, inspect.StructType):
                inner = next((field.type for field in option.fields if field.encode_name == name), inner)
            elif not name and isinstance(option, inspect.CollectionType):
                inner = option.item_type
        type = inner
    return type


def _requirement(type: inspect.Type) -> str | None:
    for option in _alternatives(type):
        if isinstance(option, inspect.Metadata) and "description" in (option.extra_json_schema or {}):
            return str((option.extra_json_schema or {})["description"])
        if isinstance(option, inspect.LiteralType):
            return "one of " + ", ".join(map(str, option.values))
        if isinstance(option, inspect.EnumType):
            return "one of " + ", ".join(member.value for member in option.cls)
    return None
