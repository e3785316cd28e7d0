import { areInOneTrace, type Event, UNNAMED } from '../event.ts';
import { CLOCK_SLACK_MS, type Link } from '../step.ts';
import { isSameTool } from '../tool-name.ts';

const MAX_OPEN = 256;
const MAX_ANSWERS = 256;

/** Whether `event` shows that the tool call asked for is no longer awaited. */
function answers(event: Event, request: Event): boolean {
  const { lane, call, start } = request.link as Link;
  const { link, time } = event;
  // A tool may run to its end while the model's answer is still streaming.
  if (event.step?.kind === 'tool' && call !== 0 && link?.call) return call === link.call && time >= start;
  if (time + CLOCK_SLACK_MS < request.time) return false;
  if (link === undefined) return event.type === 'end' || areInOneTrace(event, request);
  if (event.step?.kind === 'tool') {
    const isSameCaller = link.lane === lane && (event.agent === request.agent || event.agent === '');
    const isSameAgent = event.agent === request.agent && event.agent !== UNNAMED;
    return (isSameCaller || isSameAgent) && isSameTool(event.label, request.label);
  }
  // The model has been called again, so the agent has moved on.
  if (event.step?.kind === 'model') {
    const isLater = time > request.time && link.start + CLOCK_SLACK_MS >= request.time;
    return isLater && link.lane === lane && event.agent === request.agent;
  }
  if (lane !== 0) return link.id === lane;
  return event.type === 'scope' && link.role === 'agent' && link.start <= request.time;
}

/** The tool calls that models have asked for, and of which nothing has been heard since. */
export class OpenCalls {
  requests: Event[] = [];
  /** The latest to arrive, for a request that comes after its answer. */
  private recent: Event[] = [];
  private forgottenUpTo = Number.NEGATIVE_INFINITY;
  private readonly onAnswer: (request: Event, answer: Event) => void;

  constructor(onAnswer: OpenCalls['onAnswer']) {
    this.onAnswer = onAnswer;
  }

  /** False if it is not followed, since its answer may have been forgotten. */
  open(request: Event): boolean {
    if (request.time <= this.forgottenUpTo + CLOCK_SLACK_MS) return false;
    if (this.recent.some((event) => answers(event, request))) return false;
    if (this.requests.length === MAX_OPEN) this.close(this.requests[0] as Event, request);
    this.requests.push(request);
    return true;
  }

  observe(event: Event): void {
    for (const request of this.requests) if (answers(event, request)) this.close(request, event);
    if (this.recent.push(event) < 2 * MAX_ANSWERS) return;
    for (const { time } of this.recent.splice(0, MAX_ANSWERS))
      this.forgottenUpTo = Math.max(this.forgottenUpTo, time);
  }

  private close(request: Event, answer: Event): void {
    this.requests = this.requests.filter((other) => other !== request);
    this.onAnswer(request, answer);
  }
}
