import { JUST_AFTER_MS } from '../detect/deadlock/wait.ts';
import { createEvent } from '../detect/event.ts';
import type { ClientWait, Inquiry } from '../detect/standing.ts';
import type { Pool } from '../pool/pool.ts';
import type { Clock } from '../support/clock.ts';
import type { Channel, RequestOptions } from './channel.ts';
import { type Answer, referenceOf } from './protocol.ts';

const PROOF_TIMEOUT_MS = 5000;
/** No network lies between the agents of one process. */
const SETTLE_SHARE_IN_PROCESS = 0.1;

/** What the clients of some waits say of them. */
export interface Testimony {
  open: ClientWait[];
  isAnyOver: boolean;
  /** Why a client did not answer, if one did not. */
  silence: Answer['outcome'] | undefined;
}

/** Asks clients whether their waits are still open, and tells the detectors. */
export class Witnesses {
  private readonly channel: Channel;
  private readonly pool: Pool;
  private readonly clock: Clock;
  private readonly settleMs: number;

  constructor(channel: Channel, pool: Pool, clock: Clock, settleMs: number) {
    this.channel = channel;
    this.pool = pool;
    this.clock = clock;
    this.settleMs = settleMs;
  }

  /**
   * Each wait was open before we asked and when its client answered, so all were open as we asked.
   * Asking at once would prove too much: an agent that sends its answer and then waits for the next
   * question is truly in a cycle for as long as the answer is on its way.
   */
  async prove({ workflow, waits, isWhole }: Inquiry): Promise<void> {
    const isInProcess = waits.every(({ client }) => client === waits[0]?.client);
    const delayMs = this.settleMs * (isInProcess ? SETTLE_SHARE_IN_PROCESS : 1);
    if (delayMs > 0) await new Promise<void>((wake) => this.clock.after(delayMs, wake));
    const { open, silence } = await this.ask(workflow, waits, [], { timeoutMs: PROOF_TIMEOUT_MS });
    if (isWhole && silence === undefined) await this.pool.vouch(workflow, open);
  }

  /** @param others clients that must answer too, though they have none of the waits */
  async ask(
    workflow: string,
    waits: readonly ClientWait[],
    others: readonly string[],
    options: RequestOptions,
  ): Promise<Testimony> {
    const testimony: Testimony = { open: [], isAnyOver: false, silence: undefined };
    const byClient = Map.groupBy(waits, ({ client }) => client);
    const askOne = async (client: string): Promise<void> => {
      const own = byClient.get(client) ?? [];
      const check = { type: 'check', workflow_id: workflow, waits: own.map(referenceOf) } as const;
      const { outcome, open } = await this.channel.request(client, check, options);
      if (open?.length !== own.length) {
        testimony.silence = outcome === 'done' ? 'failed' : outcome;
        return;
      }
      testimony.open.push(...own.filter((_, at) => open[at]));
      const over = own.filter((_, at) => !open[at]);
      testimony.isAnyOver ||= over.length > 0;
      if (over.length > 0) await this.release(workflow, over);
    };
    await Promise.all([...new Set([...byClient.keys(), ...others])].map(askOne));
    return testimony;
  }

  /** Stands in for releases that are late or lost. It ends only that wait, and no later one of the pair. */
  private async release(workflow: string, waits: readonly ClientWait[]): Promise<void> {
    await this.pool.submitEvents(
      waits.map(({ agent, target, time }) => ({
        workflow,
        event: { ...createEvent('release', time + JUST_AFTER_MS, agent), target },
      })),
    );
  }
}
