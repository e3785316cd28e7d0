import * as z from 'zod';
import { createEvent, EXPLICIT_TYPES } from '../detect/event.ts';
import { digestOf } from '../dialects/content/digest.ts';
import { MAX_NAME_LENGTH, nameFrom } from '../dialects/dialect.ts';
import { problemWith, takesTarget } from '../dialects/explicit.ts';
import type { AddressedEvent } from '../shard/protocol.ts';
import type { Clock } from '../support/clock.ts';
import { describeIssues } from './errors.ts';

/** Past the year 5000, which is what a time in milliseconds looks like. */
const MAX_SECONDS = 1e11;
const MICROSECOND = 0.001;

export const restEvent = z.object({
  type: z.enum(EXPLICIT_TYPES),
  workflow_id: z.string().min(1).max(MAX_NAME_LENGTH),
  from_agent: z.string().nullish(),
  to_agent: z.string().nullish(),
  resource: z.string().nullish(),
  message_body: z.string().nullish(),
  timestamp: z.number().min(0).max(MAX_SECONDS, 'must be in seconds').nullish(),
});

/** Reads events as the Python library Tangle's REST API takes them. */
export class RestEventReader {
  private lastStamp = 0;
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** The event, or a way to say what is wrong with it, which costs far more than finding that something is. */
  read(data: unknown, sequence: number): AddressedEvent | (() => string) {
    if (!z.validate(restEvent, data))
      return () => describeIssues(restEvent.safeParse(data).error as z.ZodError);
    const time = typeof data.timestamp === 'number' ? data.timestamp * 1000 : this.stamp();
    const event = createEvent(data.type, time, data.from_agent ?? '');
    event.sequence = sequence;
    if (takesTarget(data.type)) event.target = data.to_agent ?? '';
    if (data.type === 'send') event.digest = digestOf(data.message_body || undefined);
    else if (data.type === 'wait_for') event.label = nameFrom(data.resource);
    const problem = problemWith(event, 'from_agent', 'to_agent');
    return problem === undefined ? { workflow: data.workflow_id, event } : () => problem;
  }

  /** Always later than the last, so that events with no time of their own keep the order in which they came. */
  private stamp(): number {
    this.lastStamp = Math.max(this.clock.wall(), this.lastStamp + MICROSECOND);
    return this.lastStamp;
  }
}
