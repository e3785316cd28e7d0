import type { Report } from '../detect/finding.ts';
import type { GraphView } from '../detect/graph-view.ts';
import type { ClientWait, Inquiry, Standing } from '../detect/standing.ts';
import type { BlindSpots } from '../detections/blind-spots.ts';
import type { Sources } from '../detections/sources.ts';
import { MAX_NAME_LENGTH } from '../dialects/dialect.ts';
import { WORKFLOW_ID } from '../dialects/explicit.ts';
import type { Signal } from '../otlp/schema.ts';
import { Counter } from '../shard/counters.ts';
import { shardOf } from '../shard/placement.ts';
import type { AddressedEvent, Command, Message, Reply, ShardSettings } from '../shard/protocol.ts';
import type { Storage } from '../storage/storage.ts';
import type { Clock } from '../support/clock.ts';
import { addCounts } from '../support/counts.ts';
import { Keeper, type KeeperOptions } from './keeper.ts';
import { Lane } from './lane.ts';
import type { RouterOptions } from './router.ts';
import { SharedMemory } from './shared-memory.ts';
import { SLICE, slicesOf } from './slices.ts';
import { Sorter } from './sorter.ts';

/** What a queued message or REST event is taken to cost, apart from any request bytes. */
const MESSAGE_BYTES = 1024;

export interface PoolOptions extends KeeperOptions {
  workers: number;
  settings: Omit<ShardSettings, 'memory'>;
  /** In bytes, for all the shards together. */
  shares: { shards: number; queues: number; router: number };
  pressure: { readonly room: number; admit(): boolean };
  attributes: Record<string, string>;
  blindSpots: BlindSpots;
  sources: Sources;
  storage: Storage;
  clock: Clock;
  onReports: (reports: Report[]) => void;
  onInquiry: (inquiry: Inquiry) => void;
  onCrash: (shard: number, error: unknown) => void;
  onOverflow: RouterOptions['onOverflow'];
}

/** Why a request cannot be taken just now. */
export type Obstacle = 'queue' | 'memory' | 'storage' | 'restart';

export type Submission =
  | { kind: 'applied'; spans: number; rejections: Map<string, number>; raisedSuspicion: boolean }
  | { kind: 'refused'; spans: number; obstacle: Obstacle };

/** Hands each workflow's spans to its shard, through bounded queues. */
export class Pool {
  readonly refusals: Record<Obstacle, number> = { queue: 0, memory: 0, storage: 0, restart: 0 };
  private readonly lanes: Lane[];
  private readonly keeper: Keeper;
  private readonly sorter: Sorter;
  private readonly memory: SharedMemory;
  private readonly options: PoolOptions;

  constructor(options: PoolOptions) {
    const { workers: shards, shares, attributes, time, journal, pressure, onOverflow } = options;
    const settings = { ...options.settings, memory: shares.shards / shards };
    this.options = options;
    this.sorter = new Sorter({ shards, idle: settings.idle, attributes, memory: shares.router, onOverflow });
    this.memory = new SharedMemory(shares.queues);
    const envelope = (): Omit<Message, 'command'> => ({
      ...time.read(),
      generation: journal.generation,
      room: pressure.room,
    });
    this.lanes = Array.from({ length: shards }, (_, index) => {
      const setup = { index, shards, isJournaled: true, settings, processes: this.sorter.processes.memory };
      return new Lane(setup, envelope, {
        onReply: (reply, message) => this.take(reply, message),
        onCrash: (error) => {
          if (!time.isStopped) time.resume(0);
          options.onCrash(index, error);
          void this.restore();
        },
      });
    });
    this.keeper = new Keeper(this.lanes, options);
  }

  get queuedBytes(): number {
    return this.lanes.reduce((sum, { queuedBytes }) => sum + queuedBytes, 0);
  }

  count(counter: number): number {
    return this.lanes.reduce((sum, { thread }) => sum + thread.counters.get(counter), 0);
  }

  /**
   * Takes a protobuf request, and resolves once its shards have applied it and its waits are stored.
   * @param whenFull `shed` if the sender will not be asked to send it again
   * @throws DecodeError at once, not as a rejection
   */
  submitRequest(
    signal: Signal,
    chunks: readonly Uint8Array[],
    whenFull: 'refuse' | 'shed',
  ): Promise<Submission> {
    const bytes = this.memory.copyOf(chunks);
    const { scan, routes, isRerouted } = this.sorter.sort(bytes, signal, this.options.clock.wall());
    if (isRerouted) for (const { gaps } of this.lanes) gaps.addAll();
    this.options.blindSpots.noteRequest(scan.spans, routes.workflows.length > 0);
    const slices = slicesOf(bytes, scan.rows, routes);
    const cells = this.memory.copyOf([new Uint8Array(scan.rows.buffer, 0, scan.rows.byteLength)]);
    const rows = new Int32Array(cells.buffer, 0, scan.rows.length);
    const commands = new Map<Lane, Command[]>();
    for (const [lane, earlyEnds] of Map.groupBy(routes.earlyEnds, ({ workflow }) => this.laneOf(workflow)))
      commands.set(lane, [{ kind: 'ends', earlyEnds }]);
    for (const { shards, ...slice } of slices) {
      for (const shard of shards)
        commands.getOrInsert(this.lanes[shard] as Lane, []).push({ kind: 'spans', bytes, rows, ...slice });
    }

    const rejections = new Map<string, number>();
    if (scan.unidentified > 0) rejections.set('a span needs a trace id and a span id', scan.unidentified);
    if (routes.overlong > 0) {
      rejections.set(`${WORKFLOW_ID.name} is longer than ${MAX_NAME_LENGTH} characters`, routes.overlong);
    }
    const onMissed = (lane: Lane): void => {
      if (whenFull === 'refuse') return;
      for (const workflow of routes.workflows) if (this.laneOf(workflow) === lane) lane.gaps.add(workflow);
    };
    const size = bytes.length + cells.length + MESSAGE_BYTES;
    return this.submit(commands, size, { spans: scan.spans, rejections }, onMissed).finally(() => {
      this.memory.release(bytes);
      this.memory.release(cells);
    });
  }

  /** @throws DecodeError if `submitRequest` would */
  validate(signal: Signal, chunks: readonly Uint8Array[]): void {
    const bytes = this.memory.copyOf(chunks);
    this.sorter.scanner.scan(bytes, signal);
    this.memory.release(bytes);
  }

  /** Whether every queue is too full for this size, which is far cheaper to tell than to scan it. */
  refuseUnread(size: number): Obstacle | undefined {
    if (!this.lanes.every((lane) => this.obstacleTo([lane], size) === 'queue')) return undefined;
    this.refusals.queue++;
    return 'queue';
  }

  submitEvents(events: AddressedEvent[]): Promise<Submission> {
    const commands = new Map<Lane, Command[]>();
    for (const [lane, own] of Map.groupBy(events, ({ workflow }) => this.laneOf(workflow))) {
      const slices = Map.groupBy(own, (_, at) => Math.floor(at / SLICE)).values();
      commands.set(lane, [...slices.map((slice): Command => ({ kind: 'events', events: slice }))]);
    }
    this.options.blindSpots.noteRequest(0, true);
    return this.submit(commands, events.length * MESSAGE_BYTES, { spans: 0, rejections: new Map() });
  }

  async graphOf(workflow: string): Promise<GraphView | undefined> {
    return (await this.laneOf(workflow).send({ kind: 'graph', workflow }))?.graph;
  }

  async standingOf(workflow: string, detectionId: string, agents: string[]): Promise<Standing | undefined> {
    return (await this.laneOf(workflow).send({ kind: 'standing', workflow, detectionId, agents }))?.standing;
  }

  async vouch(workflow: string, waits: ClientWait[]): Promise<void> {
    await this.laneOf(workflow).send({ kind: 'vouch', workflow, waits });
  }

  noteAlive(client: string): void {
    this.sorter.noteAlive(client, this.options.clock.wall());
  }

  async census(): Promise<{ agents: number; waits: number }> {
    const replies = await Promise.all(this.lanes.map((lane) => lane.send({ kind: 'census' })));
    const total = (key: 'agents' | 'waits'): number =>
      replies.reduce((sum, reply) => sum + (reply?.census?.[key] ?? 0), 0);
    return { agents: total('agents'), waits: total('waits') };
  }

  /** Starts the shards that are new from what has been stored. */
  async restore(): Promise<void> {
    const { storage } = this.options;
    storage.flush();
    if (storage.isWritable) await this.keeper.restore();
  }

  /** Lets time pass. */
  async tick(): Promise<void> {
    if (this.options.time.isStopped) return;
    this.sorter.age(this.options.clock.now());
    await Promise.all([this.restore(), this.keeper.tend(), ...this.lanes.map((lane) => lane.tick())]);
  }

  async collectGarbage(shrinks: boolean): Promise<void> {
    await Promise.all(this.lanes.map((lane) => lane.send({ kind: 'collect_garbage', shrinks })));
  }

  noteBacklog(): void {
    this.options.time.noteBacklog();
  }

  /** Saves all that is under way, and stops the threads. */
  async close(): Promise<void> {
    if (this.options.storage.isWritable) await this.keeper.saveAll();
    await Promise.all(this.lanes.map(({ thread }) => thread.close()));
  }

  private laneOf(workflow: string): Lane {
    return this.lanes[shardOf(workflow, this.lanes.length)] as Lane;
  }

  /** A reply's pages and detections are one transaction, so that neither is ever stored without the other. */
  private take(reply: Reply, message: Message): void {
    const { blindSpots, sources, storage, onReports, onInquiry } = this.options;
    blindSpots.noteTallies(reply.tallies);
    sources.noteTallies(reply.tallies);
    for (const trace of reply.traces ?? []) this.sorter.restore(trace);
    this.keeper.take(reply, message);
    onReports(reply.reports);
    // Nobody may hear of a detection whose id could still be lost.
    if (reply.reports.some(({ status }) => status === 'confirmed' || status === 'resolved')) storage.flush();
    reply.inquiries?.forEach(onInquiry);
  }

  /** @param onMissed is given each lane that has not applied all of its part */
  private async submit(
    commands: Map<Lane, Command[]>,
    size: number,
    { spans, rejections }: { spans: number; rejections: Map<string, number> },
    onMissed?: (lane: Lane) => void,
  ): Promise<Submission> {
    let raisedSuspicion = false;
    const onReply = (reply: Reply): void => {
      addCounts(rejections, reply.rejections);
      if (reply.hasTurnedAway) obstacle ??= 'memory';
      raisedSuspicion ||= reply.reports.some((report) => 'finding' in report && !report.isUpdate);
    };
    let obstacle = this.obstacleTo([...commands.keys()], size);
    const isShort = obstacle === undefined && commands.size > 0 && !this.options.pressure.admit();
    const deliver = async ([lane, own]: [Lane, Command[]]): Promise<void> => {
      const isFull = (): boolean => isShort || lane.thread.counters.get(Counter.isFull) > 0;
      lane.queuedBytes += size;
      const isApplied = await lane.sendInTurn(own, onReply, isFull);
      lane.queuedBytes -= size;
      if (!isApplied) onMissed?.(lane);
      if (!isApplied) obstacle = 'restart';
      else if (!(await this.options.storage.isKept())) obstacle = 'storage';
    };
    if (obstacle === undefined) await Promise.all(commands.entries().map(deliver));
    else for (const lane of commands.keys()) onMissed?.(lane);
    if (obstacle === undefined) return { kind: 'applied', spans, rejections, raisedSuspicion };
    this.refusals[obstacle]++;
    this.noteBacklog();
    return { kind: 'refused', spans, obstacle };
  }

  private obstacleTo(lanes: readonly Lane[], size: number): Obstacle | undefined {
    const { storage, shares, workers } = this.options;
    if (lanes.length === 0) return undefined;
    if (!storage.isWritable) return 'storage';
    if (lanes.some(({ state }) => state !== 'ready')) return 'restart';
    // A queue with no spans in it takes a request of any size, or the largest could never be served.
    const isFull = ({ queuedBytes }: Lane): boolean =>
      queuedBytes > 0 && queuedBytes + size > shares.queues / workers;
    return lanes.some(isFull) ? 'queue' : undefined;
  }
}
