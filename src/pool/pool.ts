import type { Report } from '../detect/finding.ts';
import type { ClientWait, Inquiry, Standing } from '../detect/standing.ts';
import type { GraphView } from '../detect/workflow.ts';
import type { BlindSpots } from '../detections/blind-spots.ts';
import { MAX_NAME_LENGTH } from '../dialects/dialect.ts';
import { WORKFLOW_ID } from '../dialects/explicit.ts';
import type { Signal } from '../otlp/schema.ts';
import type { AddressedEvent, Command, Reply, ShardSettings } from '../shard/protocol.ts';
import { BACKLOG_GRACES } from '../shard/shard.ts';
import type { Clock } from '../support/clock.ts';
import { Gaps } from './gaps.ts';
import type { RouterOptions, Routes } from './router.ts';
import { ShardThread } from './shard-thread.ts';
import { SharedMemory } from './shared-memory.ts';
import { Sorter } from './sorter.ts';

/** How the memory limit is divided. The rest is for the runtime, requests being read, and detections. */
const SHARES = { shards: 0.3, queues: 0.125, router: 0.07, spareBuffers: 0.03 };
/** What a queued message or REST event is taken to cost, apart from any request bytes. */
const MESSAGE_BYTES = 1024;

export interface PoolOptions {
  workers: number;
  /** With the whole of the memory limit. */
  settings: ShardSettings;
  attributes: Record<string, string>;
  blindSpots: BlindSpots;
  clock: Clock;
  onReports: (reports: Report[]) => void;
  onInquiry: (inquiry: Inquiry) => void;
  onCrash: (shard: number, error: unknown) => void;
  onOverflow: RouterOptions['onOverflow'];
}

export type Submission =
  | { kind: 'applied'; spans: number; rejections: Map<string, number>; raisedSuspicion: boolean }
  | { kind: 'overloaded'; spans: number };

/** Hands each workflow's spans to its shard, through bounded queues. */
export class Pool {
  private readonly lanes: { thread: ShardThread; gaps: Gaps; isTicking: boolean }[];
  private readonly sorter: Sorter;
  private readonly memory: SharedMemory;
  private readonly queueBytes: number;
  private readonly options: PoolOptions;
  private backlogUntil = 0;

  constructor(options: PoolOptions) {
    const { workers, settings, attributes, blindSpots, onReports, onInquiry, onCrash, onOverflow } = options;
    const { memory, idle } = settings;
    this.options = options;
    this.sorter = new Sorter({
      shards: workers,
      idle,
      attributes,
      memory: memory * SHARES.router,
      onOverflow,
    });
    this.memory = new SharedMemory(memory * SHARES.spareBuffers);
    this.queueBytes = (memory * SHARES.queues) / workers;
    const share = { ...settings, memory: (memory * SHARES.shards) / workers };
    this.lanes = Array.from({ length: workers }, (_, index) => {
      const thread = new ShardThread(
        { index, settings: share, processes: this.sorter.processes.memory },
        {
          onReply({ reports, tallies, inquiries }) {
            blindSpots.noteTallies(tallies);
            onReports(reports);
            inquiries?.forEach(onInquiry);
          },
          onCrash: (error) => {
            this.noteBacklog();
            onCrash(index, error);
          },
        },
      );
      return { thread, gaps: new Gaps(), isTicking: false };
    });
  }

  get queuedBytes(): number {
    return this.lanes.reduce((sum, { thread }) => sum + thread.queuedBytes, 0);
  }

  count(counter: number): number {
    return this.lanes.reduce((sum, { thread }) => sum + thread.counters.get(counter), 0);
  }

  shardOf(workflow: string): number {
    return this.sorter.router.shardOf(workflow);
  }

  /**
   * Takes a protobuf request whole or not at all, and resolves once its shards have applied it.
   * @param whenFull `shed` if the sender will not be asked to send it again
   * @throws DecodeError at once, not as a rejection
   */
  submitRequest(
    signal: Signal,
    chunks: readonly Uint8Array[],
    whenFull: 'refuse' | 'shed',
  ): Promise<Submission> {
    const bytes = this.memory.copyOf(chunks);
    const { scan, routes } = this.sorter.sort(bytes, signal, this.options.clock.wall());
    this.options.blindSpots.noteRequest(scan.spans, routes.workflows.length > 0);
    const cells = this.memory.copyOf([new Uint8Array(scan.rows.buffer, 0, scan.rows.byteLength)]);
    const rows = new Int32Array(cells.buffer, 0, scan.rows.length);
    const commands = new Map<number, Command>();
    for (const shard of new Set(routes.shards)) {
      const earlyEnds = routes.earlyEnds.filter(({ workflow }) => this.shardOf(workflow) === shard);
      commands.set(shard, { kind: 'spans', bytes, rows, workflows: routes.workflows, earlyEnds });
    }

    const rejections = new Map<string, number>();
    if (scan.unidentified > 0) rejections.set('a span needs a trace id and a span id', scan.unidentified);
    if (routes.overlong > 0) {
      rejections.set(`${WORKFLOW_ID.name} is longer than ${MAX_NAME_LENGTH} characters`, routes.overlong);
    }
    const size = bytes.length + cells.length;
    if (whenFull === 'shed' && !this.hasRoom(commands, size)) this.markGaps(routes);
    return this.submit(commands, size, scan.spans, rejections).finally(() => {
      this.memory.release(bytes);
      this.memory.release(cells);
    });
  }

  submitEvents(events: AddressedEvent[]): Promise<Submission> {
    const commands = new Map<number, Command & { kind: 'events' }>();
    for (const addressed of events) {
      const shard = this.shardOf(addressed.workflow);
      const command = commands.get(shard) ?? { kind: 'events', events: [] };
      commands.set(shard, command);
      command.events.push(addressed);
    }
    this.options.blindSpots.noteRequest(0, true);
    return this.submit(commands, events.length * MESSAGE_BYTES, 0, new Map());
  }

  async graphOf(workflow: string): Promise<GraphView | undefined> {
    return (await this.send(this.shardOf(workflow), { kind: 'graph', workflow }))?.graph;
  }

  async standingOf(workflow: string, detectionId: string, agents: string[]): Promise<Standing | undefined> {
    return (await this.send(this.shardOf(workflow), { kind: 'standing', workflow, detectionId, agents }))
      ?.standing;
  }

  async vouch(workflow: string, waits: ClientWait[]): Promise<void> {
    await this.send(this.shardOf(workflow), { kind: 'vouch', workflow, waits });
  }

  noteAlive(client: string): void {
    this.sorter.noteAlive(client, this.options.clock.wall());
  }

  async census(): Promise<{ agents: number; waits: number }> {
    const replies = await Promise.all(this.lanes.map((_, shard) => this.send(shard, { kind: 'census' })));
    const total = (key: 'agents' | 'waits'): number =>
      replies.reduce((sum, reply) => sum + (reply?.census?.[key] ?? 0), 0);
    return { agents: total('agents'), waits: total('waits') };
  }

  /** Lets time pass. A tick queues behind the spans that came before it, so none is judged without them. */
  async tick(): Promise<void> {
    this.sorter.age(this.options.clock.now());
    await Promise.all(
      this.lanes.map(async (lane, shard) => {
        if (lane.isTicking) return;
        lane.isTicking = true;
        await this.send(shard, { kind: 'tick' });
        lane.isTicking = false;
      }),
    );
  }

  /** Senders have been held up, so what they send next may be later than `grace` allows for. */
  noteBacklog(): void {
    this.backlogUntil = this.options.clock.now() + BACKLOG_GRACES * this.options.settings.grace;
  }

  async close(): Promise<void> {
    await Promise.all(this.lanes.map(({ thread }) => thread.close()));
  }

  private async submit(
    commands: Map<number, Command>,
    size: number,
    spans: number,
    rejections: Map<string, number>,
  ): Promise<Submission> {
    const replies = this.hasRoom(commands, size)
      ? await Promise.all([...commands].map(([shard, command]) => this.send(shard, command, size)))
      : [undefined];
    let raisedSuspicion = false;
    for (const reply of replies) {
      if (reply === undefined) {
        this.noteBacklog();
        return { kind: 'overloaded', spans };
      }
      for (const [reason, count] of reply.rejections ?? [])
        rejections.set(reason, (rejections.get(reason) ?? 0) + count);
      raisedSuspicion ||= reply.reports.some((report) => 'finding' in report && !report.isUpdate);
    }
    return { kind: 'applied', spans, rejections, raisedSuspicion };
  }

  /** A queue with no spans in it takes a request of any size, or the largest could never be served. */
  private hasRoom(commands: Map<number, Command>, size: number): boolean {
    return this.lanes.every(
      ({ thread }, shard) =>
        !commands.has(shard) || thread.queuedBytes === 0 || thread.queuedBytes + size <= this.queueBytes,
    );
  }

  private markGaps({ workflows, shards }: Routes): void {
    for (const [at, workflow] of workflows.entries()) this.lanes[shards[at] as number]?.gaps.add(workflow);
  }

  private send(shard: number, command: Command, size = 0): Promise<Reply | undefined> {
    const { thread, gaps } = this.lanes[shard] as Pool['lanes'][number];
    const timing = { now: this.options.clock.now(), backlogUntil: this.backlogUntil };
    const gap = gaps.take();
    if (gap) void thread.send({ command: gap, ...timing }, 0);
    return thread.send({ command, ...timing }, size && size + MESSAGE_BYTES);
  }
}
