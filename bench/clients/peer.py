import asyncio
import inspect
import itertools
import json
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress

from langchain_core.messages import AIMessage
from langchain_core.runnables.config import var_child_runnable_config
from tangle_sidecar import TangleCancelledError, TangleMonitor, cancel_event, tangle_node

CALLS = 5000
STEPS_IN_A_RUN = 10
TEXT = "Exports now run in the background, and you get a link by email. " * 16

type State = dict[str, object]

monitor = TangleMonitor(sys.argv[1])


def close(workflow: str) -> list[float]:
    start = time.perf_counter()
    with suppress(TangleCancelledError):
        monitor.waiting(workflow, "b", "a", lambda: cancel_event().wait())
    return [(time.perf_counter() - start) * 1000]


async def measure(node: Callable[[State], object], state: State) -> tuple[float, float]:
    """The mean time in a call, and the CPU time of the process for each, in microseconds."""
    cpu_before = time.process_time()
    in_calls = 0.0
    for _ in range(CALLS // STEPS_IN_A_RUN):
        given = state | {"tangle_workflow_id": str(uuid.uuid4())}
        start = time.perf_counter()
        for step in range(STEPS_IN_A_RUN):
            position = {
                "langgraph_node": "writer",
                "langgraph_checkpoint_ns": "writer:1",
                "langgraph_step": step,
            }
            var_child_runnable_config.set({"metadata": position})
            if inspect.iscoroutine(result := node(given)):
                await result
        in_calls += time.perf_counter() - start
        # The events must leave, or dropping them would pass for speed.
        await asyncio.sleep(0.005)
    return in_calls * 1e6 / CALLS, (time.process_time() - cpu_before) * 1e6 / CALLS


async def cost(kind: str, history: int) -> list[float]:
    state: State = {"messages": [AIMessage(TEXT) for _ in range(history)], "draft": TEXT}
    answer = AIMessage(TEXT)
    pages = itertools.count()

    def write(_: State) -> State:
        return {"messages": [answer], "draft": TEXT, "page": next(pages)}

    async def write_async(state: State) -> State:
        return write(state)

    bare: Callable[[State], object] = write_async if kind == "async" else write
    decorated = tangle_node(
        monitor,
        "writer",
        waits_for="reviewer" if kind.startswith("waiting") else None,
        same_thread=kind.endswith("same_thread"),
    )(bare)
    await measure(decorated, state)
    with_it, without = await measure(decorated, state), await measure(bare, state)
    return [with_it[0] - without[0], with_it[1] - without[1]]


for line in sys.stdin:
    figures: list[float] = []
    match line.split():
        case ["wait", workflow]:
            monitor.wait_for(workflow, "a", "b")
        case ["finish", workflow]:
            monitor.complete(workflow, "a")
        case ["close", workflow]:
            figures = close(workflow)
        case ["cost", kind, history]:
            figures = asyncio.run(cost(kind, int(history)))
    print(json.dumps(figures), flush=True)
