"""The hash chain and its signed checkpoints. Nothing here needs a server, so that an export can be checked offline."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

FIRST_PREV_HASH = "0" * 64

Entry = dict[str, Any]


class Broken(Exception):
    """`seq` is the first entry that cannot be trusted, if one can be named."""

    def __init__(self, seq: int | None, problem: str) -> None:
        super().__init__(problem if seq is None else f"seq {seq}: {problem}")
        self.seq = seq


def hash_of(entry: Mapping[str, Any]) -> str:
    return hashlib.sha256(_without(entry, "hash")).hexdigest()


@dataclass
class Chain:
    """Takes entries in order. In a part of a log, the hash before the first is not known."""

    seq: int = 0
    hash: str | None = FIRST_PREV_HASH

    def add(self, entry: Mapping[str, Any]) -> None:
        seq, found = self.seq + 1, entry.get("seq")
        try:
            is_intact = hash_of(entry) == entry.get("hash")
        except ValueError:  # a number or a string that no entry can hold
            is_intact = False
        if not is_intact:
            raise Broken(seq, "this entry was changed; its hash is not that of its content")
        if found != seq or isinstance(found, bool):
            raise Broken(seq, f"this entry was removed or moved; the one in its place is number {found}")
        if self.hash not in (None, entry.get("prev_hash")):
            raise Broken(max(self.seq, 1), "this entry was rewritten or cut out; the next one does not follow from it")
        self.seq, self.hash = seq, entry["hash"]

    def end_at(self, seq: int, hash: str) -> None:
        if self.seq < seq:
            raise Broken(self.seq + 1, f"this entry was removed; the log is known to run up to number {seq}")
        if self.seq > seq:
            raise Broken(seq + 1, "this entry was added; it comes after the log's known end")
        if self.hash not in (None, hash):
            raise Broken(seq, "this entry, or the history before it, was rewritten; its hash is not the signed one")


def public_key_of(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def fingerprint(public_key: str) -> str:
    return hashlib.sha256(bytes.fromhex(public_key)).hexdigest()[:32]


def sign(key: Ed25519PrivateKey, **statement: Any) -> dict[str, Any]:
    statement["public_key"] = public_key_of(key)
    return statement | {"signature": key.sign(rfc8785.dumps(statement)).hex()}


def check_signature(checkpoint: Mapping[str, Any], trusted: Collection[str], name: str) -> None:
    """With no key `trusted`, the checkpoint's own is taken."""
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(checkpoint["public_key"]))
        key.verify(bytes.fromhex(checkpoint["signature"]), _without(checkpoint, "signature"))
    except (InvalidSignature, KeyError, TypeError, ValueError):
        raise Broken(None, f"the signature of {name} is not valid, so it was changed") from None
    if trusted and checkpoint["public_key"] not in trusted:
        raise Broken(
            None, f"{name} is signed by another key, whose fingerprint is {fingerprint(checkpoint['public_key'])}"
        )
    if not all(
        type(checkpoint.get(field)) is type_ for field, type_ in [("seq", int), ("first_seq", int), ("hash", str)]
    ):
        raise Broken(None, f"{name} is not a checkpoint of an audit log")


def _without(record: Mapping[str, Any], field: str) -> bytes:
    return rfc8785.dumps({name: value for name, value in record.items() if name != field})
