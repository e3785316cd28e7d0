"""What makes two turns of a node the same.

docs/clients.md has the rules, which the TypeScript client shares.
"""

import re
from collections import deque
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from hashlib import sha256
from pathlib import PurePath
from typing import Literal, NamedTuple
from uuid import UUID

from .shapes import Fields, fields_of, role_of

MAX_DEPTH = 32
MAX_VALUES = 20_000
LAP = (
    "(attempt|retry|retrie|trie|iteration|round|revision|loop|lap|turn|hop|(llm|model|tool)_call)s?"
)
TALLY = "count|counter|number|num|no|left|remaining"
COUNTER = re.compile(f"(^|_)({LAP}(_?({TALLY}))?|step_count|remaining_steps)$")
# These may instead be an index into a list of work.
ORDINAL = re.compile("(current_)?(iteration|round|turn)(_(number|num|no))?")
INCIDENTAL = re.compile(
    r"^(timestamp|ts|now|usage|(request|trace|span|run|correlation)_id"
    r"|(elapsed|duration|latency|took)\w*)$|(time|duration|latency)_ms$"
)
# `start_at` and `last_seen_at` say how far the work has come.
CURSOR = re.compile(
    "(start|next|since|after|before|until|from|end|last_seen|resume|cursor|offset)_at"
)
FIRST_EPOCH_SECOND = 1e9
STATUS = re.compile(r"\b(pending|queued|running|processing|in.progress|not.ready)\b", re.IGNORECASE)
MAX_STATUS_LENGTH = 300
# Reasoning differs on every call, and calls are in the message's own list of them.
SKIPPED_BLOCK = re.compile("reasoning|thinking|tool_use|tool_call|function_call")
PRINTABLE = (bool, bytes, Enum, date, time, timedelta, Decimal, UUID, PurePath)


class Digest(NamedTuple):
    # Empty if the content cannot be compared.
    hash: str
    # A hash of its numbers alone.
    figures: str
    # It says that something is still under way, as a poll does.
    is_pending: bool


def digest_of(update: object, state: Fields, *, counts_input: bool) -> Digest | None:
    """None if the node produced nothing.

    With `counts_input`, others may have changed the state unseen, so that the same answer need be
    no repeat.
    """
    reader = _Reader(state)
    try:
        reader.read(update, 0)
        if not reader.parts:
            return None
        is_status = reader.has_status and sum(map(len, reader.parts)) <= MAX_STATUS_LENGTH
        if counts_input:
            for key, value in state.items():
                reader.field(key, _latest_of(value), 0)
    # Reading a user's object may raise anything, which must not fail the node.
    except Exception:  # noqa: BLE001
        return Digest("", "none", False)
    figures = _hash_of(reader.figures) if reader.figures else "none"
    return Digest(_hash_of(reader.parts), figures, is_status or reader.has_pending_tool)


def _hash_of(parts: list[str]) -> str:
    return sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:24]


def _latest_of(value: object) -> object:
    """Of a history, its last message, or all the tool results that it ends with."""
    if not isinstance(value, list) or not value or role_of(value[-1]) is None:
        return value
    first = len(value) - 1
    while first > 0 and role_of(value[first]) == role_of(value[first - 1]) == "tool":
        first -= 1
    return value[first:]


@lru_cache(maxsize=1024)
def _kind_of(key: str) -> Literal["incidental", "time", "ordinal", "counter", "plain"]:
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower()
    if INCIDENTAL.search(name):
        return "incidental"
    if name.endswith("_at"):
        return "plain" if CURSOR.fullmatch(name) else "time"
    return "ordinal" if ORDINAL.fullmatch(name) else "counter" if COUNTER.search(name) else "plain"


class _Reader:
    def __init__(self, state: Fields) -> None:
        self.parts: list[str] = []
        self.figures: list[str] = []
        self.has_status = False
        self.has_pending_tool = False
        self._values = 0
        self._state = state

    def read(self, value: object, depth: int) -> None:
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise ValueError("too large to compare")
        if isinstance(value, str):
            self.parts.append(value)
            self.has_status |= STATUS.fullmatch(value) is not None
        elif isinstance(value, list | tuple | deque):
            for item in value:
                self.read(item, depth + 1)
        elif isinstance(value, PRINTABLE):
            self.parts.append(str(value))
        elif isinstance(value, int | float):
            self.parts.append(str(value))
            self.figures.append(str(value))
        elif isinstance(value, set | frozenset):
            self.read(sorted(value, key=str), depth + 1)
        elif value is not None:
            self._object(value, depth)

    def field(self, key: object, value: object, depth: int) -> None:
        kind = _kind_of(str(key))
        is_count = isinstance(value, int | float) and value < FIRST_EPOCH_SECOND
        if kind == "incidental" or (kind == "time" and not is_count):
            return
        if (
            kind in ("ordinal", "counter")
            and type(value) is int
            and not (kind == "ordinal" and self._is_index(value))
        ):
            return
        before = len(self.parts)
        self.read(value, depth + 1)
        if len(self.parts) > before:
            self.parts.append(f"{key}\n")

    def _object(self, value: object, depth: int) -> None:
        fields = fields_of(value)
        if role := role_of(value):
            self._message(fields, role, depth)
        elif fields or isinstance(value, Mapping):
            for key in sorted(fields, key=str):
                self.field(key, fields[key], depth)
        else:
            raise ValueError("an object that shows no fields may be hiding any")

    def _is_index(self, value: int) -> bool:
        return any(
            isinstance(items, list)
            and len(items) >= max(value, 2)
            and role_of(items[0]) is None
            and len({each if isinstance(each, str) else id(each) for each in items})
            >= max(value, 2)
            for items in self._state.values()
        )

    def _message(self, message: Fields, role: str, depth: int) -> None:
        # How much history a node trims is no part of what it says.
        content = [] if role == "remove" else message["content"]
        for block in content if isinstance(content, list) else [content]:
            if isinstance(block, str):
                self.parts.append(block)
                if role == "tool" and len(block) <= MAX_STATUS_LENGTH and STATUS.search(block):
                    self.has_pending_tool = True
            elif isinstance(block, dict) and not SKIPPED_BLOCK.search(str(block.get("type"))):
                self.read(block.get("text", block), depth + 1)
        # An id or a time among a call's arguments may well be its point.
        for call in map(fields_of, message.get("tool_calls") or ()):
            self.parts.append(repr(call.get("function") or (call.get("name"), call.get("args"))))
