import { CLIENT_ID } from '../dialects/client.ts';
import { MAX_NAME_LENGTH } from '../dialects/dialect.ts';
import { EVENT_TYPE, WORKFLOW_ID } from '../dialects/explicit.ts';
import { FRAMEWORKS } from '../dialects/registry.ts';
import { Column, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { shardOf } from '../shard/placement.ts';
import type { EarlyEnd, RestoredTrace } from '../shard/protocol.ts';
import { RETRY_HORIZON_MS } from '../shard/workflow-table.ts';
import { hexOfWords, mix, SECOND_SEED } from '../support/hash.ts';
import { Recent } from '../support/recent.ts';
import { NO_PRECEDENT, Precedents } from './precedents.ts';

/** The alias of a trace that is a workflow by itself. */
const ITSELF = '';
const TRACE_ID_DIGITS = 32;
const SKIPPED = -1;
const JOINING = FRAMEWORKS.filter(({ workflowOf }) => workflowOf !== undefined);

export const ROUTER_OVERFLOWS = ['trace_aliases', 'early_roots', 'followed_traces'] as const;

export interface RouterOptions {
  shards: number;
  idle: number;
  memory: number;
  onOverflow: (what: (typeof ROUTER_OVERFLOWS)[number]) => void;
}

/** Where one request's spans go. */
export class Routes {
  readonly workflows: string[] = [];
  readonly indexes = new Map<string, number>();
  /** The shard of each of `workflows`. */
  readonly shards: number[] = [];
  readonly earlyEnds: EarlyEnd[] = [];
  /** Spans left out because their workflow id is too long. */
  overlong = 0;
}

function idOf(span: SpanCursor): string | undefined {
  let id = span.is(Flag.Marked) ? span.inheritedText(WORKFLOW_ID) : undefined;
  if (span.is(Flag.Framework)) for (const dialect of JOINING) id ??= dialect.workflowOf?.(span);
  return id;
}

function follow(span: SpanCursor, precedent: number): void {
  span.set(Column.Workflow, span.ofRow(precedent, Column.Workflow));
  span.set(Column.Shard, span.ofRow(precedent, Column.Shard));
  span.set(Column.Flags, span.get(Column.Flags) | (span.ofRow(precedent, Column.Flags) & Flag.OwnTrace));
}

/** Decides each span's workflow and shard, and writes them into its row. */
export class Router {
  /** From a trace to its workflow. The first id stands, so that a trace's spans stay together. */
  private readonly aliases: Recent<string>;
  /** When traces ended of which nothing else has been of interest. Most never will be, and cost no shard a thing. */
  private readonly earlyRoots: Recent<number>;
  private readonly precedents = new Precedents();
  private readonly shards: number;

  constructor({ shards, idle, memory, onOverflow }: RouterOptions) {
    this.shards = shards;
    const bytes = memory / 2;
    this.aliases = new Recent({ lifetimeMs: idle, bytes, onOverflow: () => onOverflow('trace_aliases') });
    this.earlyRoots = new Recent({
      lifetimeMs: RETRY_HORIZON_MS,
      bytes,
      onOverflow: () => onOverflow('early_roots'),
    });
  }

  restore({ words, workflow }: RestoredTrace): void {
    const isOwn = workflow.length === TRACE_ID_DIGITS && workflow === hexOfWords(...words);
    // As a span's `traceHash`.
    const hashOf = (seed: number): number => words.reduce((hash, word) => mix(hash, word), seed);
    this.aliases.set(hashOf(0), hashOf(SECOND_SEED), isOwn ? ITSELF : workflow);
  }

  age(now: number): void {
    this.aliases.age(now);
    this.earlyRoots.age(now);
  }

  route(span: SpanCursor): Routes {
    const routes = new Routes();
    // Spans that name their workflow go first, so that they bring along those before them in the request.
    let unrouted = 0;
    this.precedents.clear();
    while (span.next()) if (!this.routeById(span, routes)) unrouted++;
    this.precedents.clear();
    if (unrouted > 0) while (span.next()) if (span.get(Column.Shard) === 0) this.routeByTrace(span, routes);
    return routes;
  }

  private routeById(span: SpanCursor, routes: Routes): boolean {
    const id = idOf(span);
    if (id === undefined) return false;
    if (id.length > MAX_NAME_LENGTH) {
      routes.overlong++;
      span.set(Column.Shard, SKIPPED);
      return true;
    }
    const precedent = this.precedents.of(span);
    if (precedent !== NO_PRECEDENT && routes.workflows[span.ofRow(precedent, Column.Workflow)] === id) {
      follow(span, precedent);
      return true;
    }
    const high = span.traceHash(0);
    const low = span.traceHash(SECOND_SEED);
    const alias = this.aliases.get(high, low);
    if (alias === undefined) this.aliases.set(high, low, id);
    // An id that is only on the root comes too late: the root must end the workflow that its spans went to.
    else if (alias === ITSELF && span.isRoot && span.is(Flag.Marked) && !span.has(EVENT_TYPE)) return false;
    else if (alias === ITSELF && (span.is(Flag.Framework) || span.resourceText(CLIENT_ID) !== undefined)) {
      // The run has learnt its id late. Split between two workflows, it would look unfinished in both.
      this.aliases.set(high, low, id);
      routes.earlyEnds.push({ workflow: span.traceId, time: span.endTime + RETRY_HORIZON_MS });
    }
    this.assign(span, id, routes);
    // While a trace is a workflow by itself, each of its spans may change that.
    if (alias !== ITSELF) this.precedents.add(span);
    return true;
  }

  private routeByTrace(span: SpanCursor, routes: Routes): void {
    const isMarked = span.is(Flag.Marked | Flag.Framework | Flag.Stray);
    if (!isMarked && (span.is(Flag.Carrier) || !span.isRoot)) return;
    const precedent = this.precedents.of(span);
    if (precedent !== NO_PRECEDENT) {
      follow(span, precedent);
      return;
    }
    const high = span.traceHash(0);
    const low = span.traceHash(SECOND_SEED);
    const alias = this.aliases.get(high, low);
    if (alias === undefined && !isMarked) {
      this.earlyRoots.set(high, low, span.endTime);
      return;
    }
    const workflow = alias || span.traceId;
    if (alias === undefined) {
      this.aliases.set(high, low, ITSELF);
      const time = this.earlyRoots.get(high, low);
      if (time !== undefined) routes.earlyEnds.push({ workflow, time });
    }
    if (!alias) span.set(Column.Flags, span.get(Column.Flags) | Flag.OwnTrace);
    this.assign(span, workflow, routes);
    this.precedents.add(span);
  }

  private assign(span: SpanCursor, workflow: string, routes: Routes): void {
    const index = this.indexOf(workflow, routes);
    span.set(Column.Workflow, index);
    span.set(Column.Shard, (routes.shards[index] as number) + 1);
  }

  private indexOf(workflow: string, { indexes, workflows, shards }: Routes): number {
    let index = indexes.get(workflow);
    if (index === undefined) {
      index = workflows.push(workflow) - 1;
      indexes.set(workflow, index);
      shards.push(shardOf(workflow, this.shards));
    }
    return index;
  }
}
