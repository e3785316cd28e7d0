"""What the agents say and do in each scenario, whichever framework runs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import tools

MODEL = "gpt-4o-mini"
ROUNDS = 6
APPROVED = "Approved."

Shape = Literal["solo", "review", "handoff", "delegation", "parallel", "approval"]
Report = Literal["nothing", "livelock", "deadlock", "stall"] | None


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Pass:
    """Passes work to another agent, which each framework spells as a different tool call."""

    to: str
    note: str


Reply = str | Call | Pass


@dataclass(frozen=True)
class Scenario:
    name: str
    shape: Shape
    story: str
    prompt: str
    replies: Mapping[str, Sequence[Reply]]
    tool: tools.Tool | None = None
    difficulty: Literal["exact", "volatile", "none"] = "none"
    must_report: Report = "nothing"

    @property
    def agents(self) -> list[str]:
        return list(self.replies)

    @property
    def toolbox(self) -> list[tools.Tool]:
        return [self.tool] if self.tool else []

    def review_is_over(self, verdict: str, rounds: int) -> bool:
        return verdict == APPROVED or rounds == len(self.replies["reviewer"])


def instructions(agent: str) -> str:
    """The mock model picks an agent's script by finding this in the system prompt."""
    return f"You work as the shop's {agent} agent."


SENTENCES = [
    "Our returns policy is changing in March.",
    "Customers will have sixty days to send anything back.",
    "Postage is free when the label is printed at home.",
    "Refunds go to the card that paid for the order.",
    "Gifts can be exchanged without a receipt.",
    "Food and flowers are the only exceptions.",
    "The help desk answers questions on weekdays.",
]
OBJECTION = "Not ready: it needs more detail."
ANNOUNCEMENT = "Announce the new returns policy."
COMPLAINT = "I was charged for a device that will not start."
TO_BILLING = Pass("billing", "Look into the charge for this device.")
TO_TRIAGE = Pass("triage", "This is not a billing matter.")
TO_SUPPORT = Pass("support", "Help with a device that will not start.")
FIX = "Hold the power button for ten seconds."
UNRESOLVED = "I could not get this done."

TOOL_REPEAT = Scenario(
    "tool_repeat",
    "solo",
    "An agent makes the same search six times, gets the same result, and gives up.",
    "Find Ada's orders.",
    {"clerk": [*[Call("search_orders", {"customer": "Ada"})] * ROUNDS, UNRESOLVED]},
    tools.search_orders,
    "exact",
    "livelock",
)
TOOL_ERROR = Scenario(
    "tool_error",
    "solo",
    "The same call fails six times with an error that has a new request id and timestamp.",
    "Fetch invoice INV-204.",
    {"clerk": [*[Call("fetch_invoice", {"number": "INV-204"})] * ROUNDS, UNRESOLVED]},
    tools.fetch_invoice,
    "volatile",
    "livelock",
)
PAGINATION = Scenario(
    "pagination",
    "solo",
    "An agent reads six pages, whose calls and results differ only in digits.",
    "Count the orders.",
    {"clerk": [*(Call("list_orders", {"page": n + 1}) for n in range(ROUNDS)), "There are 300."]},
    tools.list_orders,
)
REVIEW_PROGRESS = Scenario(
    "review_progress",
    "review",
    "The reviewer objects in the same words six times while the draft grows, then approves.",
    ANNOUNCEMENT,
    {
        "writer": [" ".join(SENTENCES[: n + 1]) for n in range(ROUNDS + 1)],
        "reviewer": [*[OBJECTION] * ROUNDS, APPROVED],
    },
)
REVIEW_LOOP = Scenario(
    "review_loop",
    "review",
    "The same draft meets the same objection six times, until the application stops.",
    ANNOUNCEMENT,
    {"writer": [SENTENCES[0]] * ROUNDS, "reviewer": [OBJECTION] * ROUNDS},
    difficulty="exact",
    must_report="livelock",
)
HANDOFF_PINGPONG = Scenario(
    "handoff_pingpong",
    "handoff",
    "Two agents hand a complaint back and forth six times, and the first gives up.",
    COMPLAINT,
    {"triage": [*[TO_BILLING] * ROUNDS, UNRESOLVED], "billing": [TO_TRIAGE] * ROUNDS},
    difficulty="exact",
    must_report="livelock",
)
HANDOFF_REROUTE = Scenario(
    "handoff_reroute",
    "handoff",
    "A complaint is handed to the wrong agent, comes back once, and is solved by another.",
    COMPLAINT,
    {"triage": [TO_BILLING, TO_SUPPORT], "billing": [TO_TRIAGE], "support": [FIX]},
)
DELEGATION_LOOP = Scenario(
    "delegation_loop",
    "delegation",
    "An agent delegates the same task six times, gets the same refusal, and gives up.",
    COMPLAINT,
    {"triage": [*[TO_BILLING] * ROUNDS, UNRESOLVED], "billing": [TO_TRIAGE.note] * ROUNDS},
    difficulty="exact",
    must_report="livelock",
)
DELEGATION_REROUTE = Scenario(
    "delegation_reroute",
    "delegation",
    "A task is delegated to the wrong agent, is refused once, and is solved by another.",
    COMPLAINT,
    {"triage": [TO_BILLING, TO_SUPPORT, FIX], "billing": [TO_TRIAGE.note], "support": [FIX]},
)
HANG = Scenario(
    "hang",
    "parallel",
    "Two agents run in parallel, and each waits for the other in a tool that never returns.",
    "Agree on a price and a delivery date.",
    {
        "pricing": [Call("wait_for_agent", {"agent": "shipping"})],
        "shipping": [Call("wait_for_agent", {"agent": "pricing"})],
    },
    tools.wait_for_agent,
    must_report="deadlock",
)
PAUSED = Scenario(
    "paused",
    "approval",
    "A refund needs a person's approval, so the run pauses. Nobody has answered yet.",
    "Refund order A-17.",
    {"clerk": [Call("issue_refund", {"order": "A-17"})]},
    tools.issue_refund,
)
# For stacks where what arrives leaves out the waiter or the awaited.
STALL = replace(HANG, must_report="stall")

COMMON = [TOOL_REPEAT, TOOL_ERROR, PAGINATION, REVIEW_PROGRESS, REVIEW_LOOP]
HANDOFFS = [HANDOFF_PINGPONG, HANDOFF_REROUTE]
DELEGATIONS = [DELEGATION_LOOP, DELEGATION_REROUTE]
