import { CLIENT_ID } from '../dialects/client.ts';
import { PROCESS_DETAILS, PROCESS_KEYS, REPLICAS, SELECTION } from '../dialects/registry.ts';
import { FollowedTraces } from '../otlp/followed-traces.ts';
import { Column } from '../otlp/rows.ts';
import { type Scan, Scanner } from '../otlp/scanner.ts';
import type { Signal } from '../otlp/schema.ts';
import { SpanCursor } from '../otlp/span-cursor.ts';
import { viewOf } from '../otlp/wire-reader.ts';
import { ProcessTable } from '../shard/process-table.ts';
import type { RestoredTrace } from '../shard/protocol.ts';
import { hashText, hexOfWords, mix } from '../support/hash.ts';
import { Router, type RouterOptions, type Routes } from './router.ts';

const FOLLOWED_SHARE = 0.2;

export interface SorterOptions extends RouterOptions {
  /** From senders' names for attributes to ours. */
  attributes: Record<string, string>;
}

/** All that is done to a request before its shards see it: it is scanned, its senders noted and its spans routed. */
export class Sorter {
  readonly processes = new ProcessTable();
  private replicas: string | undefined;
  private readonly router: Router;
  private readonly followed: FollowedTraces;
  readonly scanner: Scanner;

  constructor(options: SorterOptions) {
    const { idle, memory, attributes, onOverflow } = options;
    this.router = new Router({ ...options, memory: memory * (1 - FOLLOWED_SHARE) });
    this.followed = new FollowedTraces({
      lifetimeMs: idle,
      bytes: memory * FOLLOWED_SHARE,
      onOverflow: () => onOverflow('followed_traces'),
    });
    this.scanner = new Scanner({ ...SELECTION, aliases: attributes }, this.followed);
  }

  /**
   * `isRerouted` says that the list of replicas has changed, so any workflow may go on elsewhere.
   * @param wallTime stands in for the sender's, for metrics
   * @throws DecodeError
   */
  sort(bytes: Buffer, signal: Signal, wallTime: number): { scan: Scan; routes: Routes; isRerouted: boolean } {
    const scan = this.scanner.scan(bytes, signal);
    const cursor = new SpanCursor(bytes, scan.rows);
    const { replicas } = this;
    while (cursor.nextResource()) {
      this.replicas = cursor.text(REPLICAS) ?? this.replicas;
      const process = processOf(cursor);
      cursor.set(Column.Process, process);
      if (process !== 0) this.processes.note(process, signal === 'metrics' ? wallTime : cursor.endTime);
    }
    const isRerouted = replicas !== undefined && replicas !== this.replicas;
    return { scan, routes: this.router.route(cursor), isRerouted };
  }

  /** So that a trace's later spans find its workflow after a restart. */
  restore(trace: RestoredTrace): void {
    this.router.restore(trace);
    if (trace.isFollowed) this.followed.add(viewOf(Buffer.from(hexOfWords(...trace.words), 'hex')), 0);
  }

  /** A client has answered on its stream. */
  noteAlive(client: string, wallTime: number): void {
    this.processes.note(hashText(client), wallTime);
  }

  age(now: number): void {
    this.router.age(now);
    this.followed.age(now);
  }
}

function processOf(resource: SpanCursor): number {
  const client = resource.text(CLIENT_ID);
  if (client !== undefined) return hashText(client);
  if (!PROCESS_KEYS.some((key) => resource.has(key))) return 0;
  return [...PROCESS_KEYS, ...PROCESS_DETAILS].reduce(
    (hash, key) => mix(hash, resource.fingerprint(key) | 0),
    1,
  );
}
