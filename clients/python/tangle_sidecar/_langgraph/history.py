"""A node's messages: the tiebreaker that goes in among them, and the history that may come back out."""

import copy
import sys
from collections.abc import Mapping

from .shapes import Fields, fields_of, is_command, role_of

# By this it is known in a copy, and in a `RemoveMessage` that would fail for want of it.
MESSAGE_ID = "tangle-tiebreaker"


class Briefing:
    """A copy of a node's state that has a tiebreaker in it."""

    def __init__(self, state: object, text: str) -> None:
        history = fields_of(state).get("messages")
        changes: dict[str, object] = {}
        self._text = text
        message: object = {"role": "system", "content": text}
        if isinstance(history, list):
            messages = sys.modules.get("langchain_core.messages")
            if messages and any(isinstance(each, messages.BaseMessage) for each in history):
                message = messages.SystemMessage(text, id=MESSAGE_ID)
            # Several providers refuse a system message that follows any other kind.
            place = next(
                (at for at, each in enumerate(history) if role_of(each) != "system"), len(history)
            )
            changes["messages"] = [*history[:place], message, *history[place:]]
        if isinstance(state, Mapping):
            self.state: object = {**state, **changes, "tangle_tiebreaker": text}
            return
        if "tangle_tiebreaker" in fields_of(state):
            changes["tangle_tiebreaker"] = text
        self.state = copy.copy(state)
        for name, value in changes.items():
            object.__setattr__(self.state, name, value)

    def strip(self, result: object) -> None:
        """Takes the tiebreaker out of a result that repeats its input, so that it is never stored."""
        update = fields_of(fields_of(result)["update"] if is_command(result) else result)
        if not isinstance(update, dict):
            return
        if update.get("tangle_tiebreaker"):
            update["tangle_tiebreaker"] = None
        if isinstance(messages := update.get("messages"), list):
            update["messages"] = [each for each in messages if not self._is_ours(fields_of(each))]

    def _is_ours(self, message: Fields) -> bool:
        return message.get("id") == MESSAGE_ID or message.get("content") == self._text


class Histories:
    """The lists of messages in a state. Make it before the node runs, since that may append in place."""

    def __init__(self, state: Fields) -> None:
        self._lists = [
            (key, items[0], len(items))
            for key, items in state.items()
            if isinstance(items, list) and items and role_of(items[0])
        ]

    def drop_from(self, update: object) -> object:
        for key, first, length in self._lists:
            fields = fields_of(update)
            items = fields.get(key)
            if isinstance(items, list) and len(items) >= length and _are_one(items[0], first):
                update = {**fields, key: items[length:]}
        return update


def _are_one(a: object, b: object) -> bool:
    if role_of(a) == "remove":
        return False
    return a is b or (
        (message_id := fields_of(a).get("id")) is not None and message_id == fields_of(b).get("id")
    )
