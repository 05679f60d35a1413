"""What a config may say, which values it takes, and which of them pass."""

import operator
from collections.abc import Iterable

from tracedesk.platform import jsontext
from tracedesk.platform.errors import Invalid
from tracedesk.scores.schemas import Answer, DataType, Definition, ScoreRow, Verdict

_ONLY_FOR = {
    "min": "numeric",
    "max": "numeric",
    "pass_threshold": "numeric",
    "categories": "categorical",
    "multiple": "categorical",
    "pass_categories": "categorical",
}


def check_definition(config: Definition) -> None:
    for field, data_type in _ONLY_FOR.items():
        given = getattr(config, field)
        if given is not None and given is not False and config.data_type != data_type:
            raise Invalid(f"`{field}` is only for a {data_type} config; this one is {config.data_type}")
    if config.min is not None and config.max is not None and config.min > config.max:
        raise Invalid("`min` must not be above `max`")
    if config.pass_threshold is not None:
        _check_range(config, config.pass_threshold, "`pass_threshold`")
    categories = config.categories or []
    if config.data_type == "categorical" and not categories:
        raise Invalid("a categorical config needs `categories`")
    if len(set(categories)) < len(categories):
        raise Invalid("`categories` must not name a category twice")
    for category in config.pass_categories or ():
        if category not in categories:
            raise Invalid(f"`pass_categories` names {category}, which is not among `categories`")


def checked_type(answer: Answer, config: Definition | None) -> DataType:
    """The type of an answer that fits its config. Without one, it is as stated or as its value implies."""
    name = answer.name
    if config and answer.data_type not in (None, config.data_type):
        raise Invalid(f"{name} is {config.data_type}, not {answer.data_type}")
    data_type = config.data_type if config else answer.data_type or _implied_type(answer)
    if answer.string_values and not (config and config.multiple):
        raise Invalid(f"{name} is not a multiple choice, so it takes no `string_values`")
    if data_type in ("categorical", "text"):
        if answer.value is not None:
            raise Invalid(f"{name} is {data_type}, so it takes a `string_value`")
        if config and config.categories and not _chosen(answer).issubset(config.categories):
            raise Invalid(f"{name} must be one of {', '.join(config.categories)}")
    elif answer.value is None:
        raise Invalid(f"{name} is {data_type}, so it takes a `value`")
    elif data_type == "boolean":
        if answer.value not in (0, 1):
            raise Invalid(f"{name} is boolean, so its `value` must be 0, 1, true or false")
    elif isinstance(answer.value, bool):
        raise Invalid(f"{name} is numeric, so its `value` must be a number")
    elif config:
        _check_range(config, answer.value, name)
    return data_type


def fits(score: ScoreRow, config: Definition) -> bool:
    """Whether a score that was given under another version would be taken under this one."""
    said = {"string_values": score.string_values} if score.string_values else {"string_value": score.string_value}
    try:
        return checked_type(Answer(name=score.name, value=score.value, **said), config) == score.data_type
    except Invalid:
        return False


def choices_of(answer: Answer, config: Definition | None) -> list[str] | None:
    """Of a multiple choice, in the config's order, so that equal answers are stored alike."""
    if config is None or not config.multiple:
        return None
    return [category for category in config.categories or () if category in _chosen(answer)]


def as_words(choices: Iterable[str]) -> str:
    """Of a multiple choice. Some are quoted, so that no two sets read the same."""
    return ", ".join(jsontext.dumps(one) if "," in one or one.startswith('"') else one for one in choices)


def verdict_of(answer: Answer, config: Definition | None) -> Verdict | None:
    """None where the config has no pass rule."""
    if config is None:
        return None
    if config.pass_categories is not None:
        passed = _chosen(answer).issubset(config.pass_categories)
    elif config.pass_threshold is not None and answer.value is not None:
        reaches = operator.le if config.direction == "lower" else operator.ge
        passed = reaches(answer.value, config.pass_threshold)
    elif config.data_type == "boolean" and config.direction != "none":
        passed = bool(answer.value) != (config.direction == "lower")
    else:
        return None
    return "pass" if passed else "fail"


def _chosen(answer: Answer) -> set[str]:
    return set(answer.string_values or [answer.string_value or ""])


def _implied_type(answer: Answer) -> DataType:
    if answer.value is None:
        return "text"
    return "boolean" if isinstance(answer.value, bool) else "numeric"


def _check_range(config: Definition, value: float, subject: str) -> None:
    if config.min is not None and value < config.min:
        raise Invalid(f"{subject} must be at least {config.min:.15g}")
    if config.max is not None and value > config.max:
        raise Invalid(f"{subject} must be at most {config.max:.15g}")
