import type { Logger } from 'pino';
import type { RefusalKind } from '../otlp/outcome.ts';
import type { Clock } from '../support/clock.ts';

export const REJECTION_REMEDIES = {
  token:
    'The token is missing or wrong. Exporters send auth.token by way of OTEL_EXPORTER_OTLP_HEADERS. The TypeScript and Python clients ignore that variable, and need their `token` option.',
  origin:
    'The request came from a web page, or to a name or an address that is closed to it. Send it through a Collector, or see docs/access.md in the package.',
  form: 'The request is not whole OTLP. POST protobuf or JSON to /v1/traces on the HTTP port, or speak gRPC to the gRPC port, with gzip, deflate or no compression.',
  size: "The request is too large. Lower the sender's batch size, as with OTEL_BSP_MAX_EXPORT_BATCH_SIZE, or raise limits.request and limits.memory.",
  event:
    'Malformed events were left out, and the rest of their requests counted. Correct them as docs/events.md in the package describes.',
  rest_event: 'A REST event or its request is malformed. The answer to its sender names the field.',
} as const;
export type RejectionReason = keyof typeof REJECTION_REMEDIES;

/** The others are no fault of the sender's. */
const REASONS: Partial<Record<RefusalKind, RejectionReason>> = {
  unauthenticated: 'token',
  forbidden: 'origin',
  invalid: 'form',
  not_found: 'form',
  wrong_method: 'form',
  unsupported: 'form',
  too_large: 'size',
};
/** More than there are. Beyond it, a new problem is counted under its reason alone. */
const MAX_KINDS = 32;

export interface Rejection {
  reason: RejectionReason;
  /** What is wrong with a malformed event. */
  problem: string | null;
  /** Of requests, or of events. */
  count: number;
  last_seen: string;
  remedy: string;
}

/** What senders have had turned down since the start. Most of them say nothing of it themselves. */
export class Rejections {
  total = 0;
  private readonly kinds = new Map<
    string,
    Pick<Rejection, 'reason' | 'problem' | 'count'> & { at: number }
  >();
  private readonly clock: Pick<Clock, 'wall'>;
  private readonly log: Logger;

  constructor(clock: Pick<Clock, 'wall'>, log: Logger) {
    this.clock = clock;
    this.log = log;
  }

  noteRefusal(kind: RefusalKind): void {
    const reason = REASONS[kind];
    if (reason) this.note(reason, 1);
  }

  /** @param given in our own words, with none of the sender's */
  note(reason: RejectionReason, count: number, given: string | null = null): void {
    const problem = this.kinds.size < MAX_KINDS || this.kinds.has(`${reason} ${given}`) ? given : null;
    const kind = this.kinds.getOrInsertComputed(`${reason} ${problem}`, () => {
      this.log.warn({ reason, problem }, `rejected: ${REJECTION_REMEDIES[reason]}`);
      return { reason, problem, count: 0, at: 0 };
    });
    kind.count += count;
    kind.at = this.clock.wall();
    this.total += count;
  }

  /** In the order in which they were first seen. */
  list(): Rejection[] {
    return [...this.kinds.values()].map(({ at, ...kind }) => ({
      ...kind,
      last_seen: new Date(at).toISOString(),
      remedy: REJECTION_REMEDIES[kind.reason],
    }));
  }
}
