"""LangGraph's objects, known by their shapes so that it need not be installed."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from opentelemetry.trace import SpanContext

ROLES = frozenset(
    (
        "human",
        "user",
        "ai",
        "assistant",
        "system",
        "developer",
        "tool",
        "function",
        "chat",
        "remove",
    )
)
CHUNK_ROLES = {"AIMessageChunk": "ai"}

type Fields = Mapping[Any, Any]


def fields_of(value: object) -> Fields:
    """Of a dictionary or any object. Empty if it shows none."""
    if isinstance(value, dict | Mapping):
        return value
    own: Fields | None = getattr(value, "__dict__", None)
    return own or {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}


def role_of(value: object) -> str | None:
    """None if it is no message."""
    fields = fields_of(value)
    if "content" not in fields:
        return None
    for role in (fields.get("type"), fields.get("role")):
        if isinstance(role, str) and (role in ROLES or role in CHUNK_ROLES):
            return CHUNK_ROLES.get(role, role)
    return None


def _is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_command(value: object) -> bool:
    return _is_a(value, "langgraph.types", "Command")


def is_control_flow(error: BaseException) -> bool:
    """LangGraph raises its pauses for a person and its handoffs to a parent graph."""
    return _is_a(error, "langgraph.errors", "GraphBubbleUp")


def workflow_id_of(state: object) -> str | None:
    workflow_id = fields_of(state).get("tangle_workflow_id")
    return None if workflow_id is None else str(workflow_id) or None


class Position(NamedTuple):
    """Where in its graph a node runs."""

    node: str
    # `node:task|node:task`, from the outermost graph inwards.
    namespace: str
    step: int


def surroundings() -> tuple[Position | None, SpanContext | None]:
    """The running node's position, and its span: OpenInference does not make that the current one."""
    module = sys.modules.get("langchain_core.runnables.config")
    config = (module and module.var_child_runnable_config.get()) or {}
    metadata = config.get("metadata") or {}
    if "langgraph_checkpoint_ns" not in metadata:
        return None, None
    position = Position(
        metadata["langgraph_node"], metadata["langgraph_checkpoint_ns"], metadata["langgraph_step"]
    )
    callbacks: Any = config.get("callbacks")
    for handler in getattr(callbacks, "handlers", ()):
        if type(handler).__name__ == "OpenInferenceTracer" and (
            span := handler.get_span(callbacks.parent_run_id)
        ):
            return position, span.get_span_context()
    return position, None
