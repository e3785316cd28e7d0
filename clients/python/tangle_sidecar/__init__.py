"""Lets tangle-sidecar cancel a deadlocked agent or break a loop."""

from ._cancellation import Cancellation, TangleCancelledError
from ._langgraph.edge import tangle_conditional_edge
from ._langgraph.node import tangle_node
from ._monitor import TangleMonitor
from ._scopes import cancel_event

__all__ = [
    "Cancellation",
    "TangleCancelledError",
    "TangleMonitor",
    "cancel_event",
    "tangle_conditional_edge",
    "tangle_node",
]
