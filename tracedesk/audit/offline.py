"""Checking an exported log against its checkpoint, and against an earlier one."""

import json
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from tracedesk.audit.chain import FIRST_PREV_HASH, Broken, Chain, Entry, check_signature


def checkpoint_in(file: Path) -> Entry | None:
    """The last line of an export, or a file that holds nothing but a checkpoint."""
    last = deque(_lines(file), maxlen=1)
    found = _parsed(last[0]) if last else None
    if found is None and file.stat().st_size < 10_000:  # perhaps indented, over several lines
        found = _parsed(file.read_bytes())
    checkpoint = found and found.get("checkpoint", found)
    return checkpoint if isinstance(checkpoint, dict) and "signature" in checkpoint else None


def verify_export(file: Path, trusted_keys: Collection[str], earlier: Entry | None) -> Entry:
    """Returns the file's checkpoint. Raises `Broken`."""
    checkpoint = checkpoint_in(file)
    if checkpoint:
        check_signature(checkpoint, trusted_keys, "the file's checkpoint")
    if earlier:
        check_signature(earlier, trusted_keys, "the earlier checkpoint")
        if checkpoint and earlier.get("log_id") != checkpoint.get("log_id"):
            raise Broken(None, "the earlier checkpoint is of another log")
    chain = _starting_at(checkpoint["first_seq"]) if checkpoint else None
    for line in _lines(file):
        entry = _parsed(line)
        if entry is None:
            raise Broken(
                chain.seq + 1 if chain else 1, "this line is not a JSON object; only a jsonl export can be checked"
            )
        if entry == {"checkpoint": checkpoint}:
            continue
        chain = chain or _starting_at(entry["seq"] if type(entry.get("seq")) is int else 1)
        chain.add(entry)
        hashes = {chain.seq - 1: entry.get("prev_hash"), chain.seq: chain.hash}
        if earlier and hashes.get(earlier["seq"], earlier["hash"]) != earlier["hash"]:
            raise Broken(
                earlier["seq"], "history was rewritten at or before this entry; the earlier checkpoint has another hash"
            )
    if checkpoint is None or chain is None:
        raise Broken(chain.seq + 1 if chain else 1, "the file was cut short here; it has no checkpoint")
    if chain.seq == 0 < checkpoint["seq"]:
        raise Broken(1, "the file holds a checkpoint and no entry. Give the export; if this is it, all were removed")
    chain.end_at(checkpoint["seq"], checkpoint["hash"])
    if earlier and earlier["seq"] > chain.seq:
        raise Broken(
            chain.seq + 1,
            f"the file ends before this entry, but the earlier checkpoint runs up to number {earlier['seq']}. "
            "Unless you exported only an older period, the log was cut",
        )
    if earlier and earlier["seq"] < checkpoint["first_seq"] - (chain.seq >= checkpoint["first_seq"]):
        raise Broken(
            None, f"this part begins after number {earlier['seq']}, so the earlier checkpoint cannot vouch for it"
        )
    return checkpoint


def _starting_at(seq: int) -> Chain:
    return Chain(seq - 1, FIRST_PREV_HASH if seq == 1 else None)


def _lines(file: Path) -> Iterator[bytes]:
    with file.open("rb") as lines:
        yield from (line for line in lines if line.strip())


def _parsed(text: bytes) -> Entry | None:
    try:
        value = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name given twice would let a reader see one value while the other is hashed."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError
    return fields
