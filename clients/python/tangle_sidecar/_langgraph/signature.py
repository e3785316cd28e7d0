import inspect
from collections.abc import Callable
from typing import Any

type Function = Callable[..., Any]


def is_async(function: Function) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(
        type(function).__call__
    )


def place_of_state(function: Function) -> int:
    """Which argument is the state. A method that is decorated in its class gets `self` first."""
    return int(next(iter(inspect.signature(function).parameters), None) in ("self", "cls"))
