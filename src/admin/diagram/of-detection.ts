import { type DetectionType, MAX_EVIDENCE } from '../../detect/finding.ts';
import type { GraphView } from '../../detect/graph-view.ts';
import type { Detection } from '../../detections/detection.ts';
import { type Fact, factsOf } from '../../detections/facts.ts';
import { type Diagram, type DiagramNode, Sketch, waitLabel } from './diagram.ts';

const MAX_BYSTANDERS = 8;
/** Of more members than evidence can name, a few show as much as all that it does. */
const SAMPLE_SIZE = 6;
const UNNAMED = 'unnamed agent';
const ANSWERS: Record<string, string> = {
  failed: 'fails',
  fruitless: 'finds nothing',
  pending: 'still pending',
};

type Drawing = (sketch: Sketch, facts: Fact[], detection: Detection) => void;

const drawWaits: Drawing = (sketch, facts) => {
  for (const { agent, waits_for, resource } of facts)
    sketch.linkStuck(sketch.node(agent ?? UNNAMED), sketch.node(waits_for ?? UNNAMED), waitLabel(resource));
};

const drawHandoffs: Drawing = (sketch, facts) => {
  for (const { agent, hands_off_to } of facts)
    sketch.linkStuck(sketch.node(agent ?? UNNAMED), sketch.node(hands_off_to ?? UNNAMED), 'hands off');
};

const drawPending: Drawing = (sketch, facts) => {
  for (const { agent, pending, waits_for, tool, span, resource } of facts) {
    const waiter = sketch.node(agent ?? UNNAMED);
    waiter.stuck = true;
    if (waits_for) sketch.linkStuck(waiter, sketch.node(waits_for), waitLabel(resource));
    else if (tool) sketch.linkStuck(waiter, sketch.node(tool, 'tool'), 'no result');
    else if (span)
      sketch.linkStuck(waiter, sketch.node(span, pending === 'model_call' ? 'model' : 'span'), 'no result');
  }
};

/** Sends say whom they are for. A framework's steps do not, so there each turn leads to the next. */
const drawLap: Drawing = (sketch, facts, { agents }) => {
  const isMember = ({ agent }: Fact): boolean => agent !== null && agents.includes(agent);
  // A node that only runs tools is no member, and works for whoever spoke last.
  let speaker = facts.findLast(isMember)?.agent ?? agents[0] ?? UNNAMED;
  const turns: DiagramNode[] = [];
  for (const fact of facts) {
    if (isMember(fact)) speaker = fact.agent ?? speaker;
    const agent = sketch.node(speaker);
    if (fact.target) sketch.linkStuck(agent, sketch.node(fact.target), 'sends');
    else if (turns.at(-1) !== agent) turns.push(agent);
    if (fact.step !== 'tool' || fact.tool === null || fact.outcome === 'transfer') continue;
    const tool = sketch.node(fact.tool, 'tool');
    sketch.linkStuck(agent, tool, 'calls');
    sketch.linkStuck(tool, agent, ANSWERS[fact.outcome ?? ''] ?? 'same result');
  }
  for (const [at, agent] of turns.entries()) {
    const next = turns[at + 1] ?? turns[0] ?? agent;
    if (next !== agent) sketch.linkStuck(agent, next, 'then');
    else if (!agent.stuck) sketch.linkStuck(agent, agent, 'repeats');
  }
};

const DRAWINGS: Record<DetectionType, Drawing> = {
  deadlock: drawWaits,
  livelock: drawLap,
  coordination_deadlock: drawHandoffs,
  stall: drawPending,
};

/** Evidence is bounded, and a cycle is not. Its loose ends are joined through one node for all the rest. */
function drawRest(sketch: Sketch, { type, agents }: Detection): void {
  const missing = agents.filter((agent) => !sketch.hasAgent(agent)).length;
  if (missing === 0) return;
  const { nodes, edges } = sketch.diagram;
  const rest = sketch.node(`${missing.toLocaleString('en')} more`, 'others');
  rest.stuck = true;
  if (type !== 'deadlock' && type !== 'coordination_deadlock') return;
  for (const node of nodes) {
    if (!edges.some(({ from }) => from === node.id)) sketch.linkStuck(node, rest, '');
    if (!edges.some(({ to }) => to === node.id)) sketch.linkStuck(rest, node, '');
  }
}

/** Who spoke to the members before their loop, and who waits on them or is waited for now. */
function drawBystanders(sketch: Sketch, { loop }: Detection, workflow: GraphView | undefined): void {
  const room = sketch.size + MAX_BYSTANDERS;
  const add = (from: string, to: string, label: string): void => {
    if (sketch.hasAgent(from) !== sketch.hasAgent(to) && sketch.size < room)
      sketch.link(sketch.node(from), sketch.node(to), label);
  };
  for (const { agent, target } of factsOf(loop?.lead_up ?? []).toReversed()) {
    if (agent && target) add(agent, target, 'sent');
  }
  for (const { from_agent, to_agent, resource } of workflow?.edges ?? [])
    add(from_agent, to_agent, waitLabel(resource));
}

const isWhole = ({ evidence }: Detection): boolean => evidence.length < MAX_EVIDENCE;

/** Once it is over, the waits are no longer those that stood around it. Beside a part, members would pass for bystanders. */
export const drawsOnWorkflow = (detection: Detection): boolean =>
  detection.status !== 'resolved' && isWhole(detection);

/** It is made from what is stored, so it outlasts the workflow, which only adds bystanders. */
export function diagramOfDetection(detection: Detection, workflow: GraphView | undefined): Diagram {
  const sketch = new Sketch();
  const { type, agents, evidence } = detection;
  const isSampled = !isWhole(detection) && agents.length > MAX_EVIDENCE;
  DRAWINGS[type](sketch, factsOf(isSampled ? evidence.slice(0, SAMPLE_SIZE) : evidence), detection);
  if (isWhole(detection)) drawBystanders(sketch, detection, workflow);
  else drawRest(sketch, detection);
  return sketch.diagram;
}
