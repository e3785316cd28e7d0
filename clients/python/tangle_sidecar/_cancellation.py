from typing import NamedTuple


class Cancellation(NamedTuple):
    workflow_id: str
    agent: str
    reason: str


# LangGraph does not retry a RuntimeError.
class TangleCancelledError(RuntimeError):
    """What a cancelled node or wait raises."""

    def __init__(self, workflow_id: str, agent: str, reason: str) -> None:
        super().__init__(workflow_id, agent, reason)
        self.workflow_id = workflow_id
        self.agent = agent
        self.reason = reason

    def __str__(self) -> str:
        return f"Cancelled {self.agent} in {self.workflow_id}. {self.reason}"
