"""CrewAI under OpenInference, whose OpenAI instrumentor supplies the model spans."""

import offline  # noqa: F401

# isort: split
from dataclasses import replace
from typing import Any

from crewai import LLM, Agent, Crew, Task
from crewai.flow import Flow, human_feedback, listen, or_, router, start
from crewai.flow.async_feedback import HumanFeedbackPending, PendingFeedbackContext
from crewai.tools import tool
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor
from pydantic import BaseModel

import scenarios
import tools
from recorder import Capture, Stack, export_spans, main, without_content
from scenarios import MODEL, Call, Scenario, instructions

CONTENT_OFF = {"OPENINFERENCE_HIDE_INPUTS": "true", "OPENINFERENCE_HIDE_OUTPUTS": "true"}
PAUSED_FLOW = replace(
    scenarios.PAUSED,
    name="paused_flow",
    story="A flow pauses for a person's feedback on a proposal. Nobody has answered yet.",
    replies={"clerk": ["I propose a full refund."]},
    tool=None,
)


def make_agent(name: str, scenario: Scenario) -> Agent:
    confirm = scenario is scenarios.PAUSED
    return Agent(
        role=name,
        goal="Serve the customer.",
        backstory=instructions(name),
        llm=LLM(model=f"openai/{MODEL}"),
        tools=[tool(function) for function in scenario.toolbox],
        conversational=confirm,
        tools_requiring_approval=[tools.issue_refund.__name__] if confirm else [],
        allow_delegation=scenario.shape == "delegation" and name == scenario.agents[0],
    )


def make_task(agent: Agent, description: str, in_background: bool = False) -> Task:
    return Task(
        description=description,
        expected_output="A short answer.",
        agent=agent,
        async_execution=in_background,
    )


def ask(description: str, agent: Agent, *coworkers: Agent) -> str:
    crew = Crew(name="shop", agents=[agent, *coworkers], tasks=[make_task(agent, description)])
    return str(crew.kickoff())


class ReviewState(BaseModel):
    verdict: str = ""
    rounds: int = 0


def review(scenario: Scenario, writer: Agent, reviewer: Agent) -> None:
    class ReviewFlow(Flow[ReviewState]):
        @start()
        def begin(self) -> None:
            pass

        @listen(or_("begin", "revise"))
        def write(self) -> str:
            return ask(f"{scenario.prompt} {self.state.verdict}", writer)

        @router(write)
        def judge(self, draft: str) -> str:
            self.state.verdict = ask(f"Review this: {draft}", reviewer)
            self.state.rounds += 1
            over = scenario.review_is_over(self.state.verdict, self.state.rounds)
            return "done" if over else "revise"

    ReviewFlow().kickoff()


class Inbox:
    def request_feedback(self, context: PendingFeedbackContext, flow: Flow[Any]) -> str:
        raise HumanFeedbackPending(context=context)


def seek_feedback(scenario: Scenario, clerk: Agent) -> None:
    class RefundFlow(Flow[dict[str, Any]]):
        @start()
        @human_feedback(message="May this refund go ahead?", provider=Inbox())
        def propose(self) -> str:
            return ask(scenario.prompt, clerk)

    assert isinstance(RefundFlow().kickoff(), HumanFeedbackPending)


def side_by_side(scenario: Scenario, agents: list[Agent]) -> None:
    tasks = [make_task(agent, scenario.prompt, in_background=True) for agent in agents]
    # A crew may not end with more than one asynchronous task.
    summary = make_task(agents[0], "Write up the agreement.")
    Crew(name="shop", agents=[*agents], tasks=[*tasks, summary]).kickoff()


def run(scenario: Scenario) -> None:
    provider = export_spans()
    CrewAIInstrumentor().instrument(tracer_provider=provider)
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    agents = [make_agent(name, scenario) for name in scenario.agents]
    match scenario.shape:
        case "review":
            review(scenario, *agents)
        case "approval" if scenario is PAUSED_FLOW:
            seek_feedback(scenario, *agents)
        case "approval":
            agents[0].handle_turn(scenario.prompt)
        case "parallel":
            side_by_side(scenario, agents)
        case _:
            ask(scenario.prompt, *agents)


def cut_short(scenario: Scenario) -> Scenario:
    """CrewAI demands a final answer after five equal calls with equal results."""
    if scenario not in (scenarios.TOOL_REPEAT, scenarios.DELEGATION_LOOP):
        return scenario
    replies = {agent: script[1:] for agent, script in scenario.replies.items()}
    return replace(scenario, replies=replies, story=scenario.story.replace("six", "five"))


SCENARIOS = [
    *scenarios.COMMON,
    *scenarios.DELEGATIONS,
    scenarios.STALL,
    scenarios.PAUSED,
    PAUSED_FLOW,
]
STACK = Stack(
    "crewai",
    ["crewai", "openinference-instrumentation-crewai", "openinference-instrumentation-openai"],
    [
        *(Capture(cut_short(scenario)) for scenario in SCENARIOS),
        without_content(CONTENT_OFF, cut_short(scenarios.TOOL_REPEAT)),
    ],
    run,
    lambda work: Call(
        "delegate_work_to_coworker",
        {"coworker": work.to, "task": work.note, "context": scenarios.COMPLAINT},
    ),
)

if __name__ == "__main__":
    main(STACK)
