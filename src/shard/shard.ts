import type { Context, Overflow } from '../detect/context.ts';
import { createEvent, EVENT_TYPES, type Event, numberOf } from '../detect/event.ts';
import type { Finding, Legacy, Report } from '../detect/finding.ts';
import { NEVER } from '../detect/roster.ts';
import type { Inquiry } from '../detect/standing.ts';
import { collectGarbage } from '../support/engine.ts';
import { BatchReader, END_SLACK_MS } from './batch-reader.ts';
import { Counter, Counters } from './counters.ts';
import { Restoration } from './journal/restoration.ts';
import { Scribe } from './journal/scribe.ts';
import { Legacies } from './legacies.ts';
import { ProcessTable } from './process-table.ts';
import type { Command, Message, Reply, ShardSettings, ShardSetup, SpanBatch, Timing } from './protocol.ts';
import type { WorkflowRecord } from './record.ts';
import { WorkflowTable } from './workflow-table.ts';

/** How long findings wait while senders work off a backlog, in multiples of `grace`. */
export const BACKLOG_GRACES = 3;
/** A tick stops at about this many, so that a storm of detections leaves room for requests and scrapes. */
const MAX_REPORTS = 256;
const FIRST_EVENT_COUNTER = Counter.events[EVENT_TYPES[0]];

/** The detectors for a share of all workflows. It is synchronous, and a message is its only input. */
export class Shard implements Context {
  readonly settings: ShardSettings;
  private readonly index: number;
  private readonly counters: Counters;
  private readonly processes: ProcessTable;
  private readonly workflows: WorkflowTable;
  private readonly scribe: Scribe | undefined;
  private readonly legacies = new Legacies((report) => this.report(report));
  private restoration: Restoration | undefined;
  private reply: Reply = { reports: [] };
  private timing: Timing & Pick<Message, 'room' | 'onlyKnown'> = {
    now: 0,
    backlogUntil: 0,
    resumedAt: NEVER,
    outageAt: NEVER,
    room: 1,
  };
  private now = 0;
  private nextSweep = 0;

  constructor({ index, shards, isJournaled, settings, counters, processes }: ShardSetup) {
    this.processes = new ProcessTable(processes);
    this.index = index;
    this.settings = settings;
    this.counters = new Counters(counters);
    this.scribe = isJournaled ? new Scribe() : undefined;
    this.workflows = new WorkflowTable(settings, {
      context: this,
      counters: this.counters,
      scribe: this.scribe,
      legacies: this.legacies,
      isReplyFull: () => this.isReplyFull,
    });
    this.restoration = new Restoration({ index, shards }, this.workflows, this);
  }

  get outageAt(): number {
    return this.timing.outageAt;
  }

  handle(message: Message): Reply {
    const { command, now, generation, room } = message;
    this.timing = message;
    this.now = now;
    if (this.scribe) this.scribe.generation = generation;
    const reply: Reply = { reports: [] };
    this.reply = reply;
    this.run(command, reply);
    this.workflows.settle(now, room);
    reply.pages = this.scribe?.writer.take();
    if (this.workflows.isAtRest) reply.restsUntil = this.nextSweep;
    return reply;
  }

  dueAt(arrivedAt: number): number {
    const { grace } = this.settings;
    return Math.max(
      arrivedAt + grace,
      Math.min(arrivedAt + BACKLOG_GRACES * grace, this.timing.backlogUntil),
    );
  }

  standsAt(openSince: number): number {
    const { resumedAt, outageAt } = this.timing;
    const dueAt = this.dueAt(Math.max(openSince, resumedAt));
    // If its release was lost, the agents are at work, and will soon undo the cycle themselves.
    return openSince <= outageAt ? Math.max(dueAt, outageAt + this.settings.silence) : dueAt;
  }

  inherit(workflowId: string, finding: Finding): Legacy | undefined {
    return this.legacies.inherit(workflowId, finding);
  }

  lastHeardFrom(process: number): number {
    return this.processes.lastHeardFrom(process);
  }

  report(report: Report): void {
    this.reply.reports.push(report);
  }

  inquire(inquiry: Inquiry): void {
    this.reply.inquiries ??= [];
    this.reply.inquiries.push(inquiry);
  }

  overflow(what: Overflow): void {
    this.counters.add(Counter.overflows[what]);
  }

  private get isReplyFull(): boolean {
    return this.reply.reports.length >= MAX_REPORTS;
  }

  private run(command: Command, reply: Reply): void {
    const { workflows, now } = this;
    switch (command.kind) {
      case 'spans':
        this.readSpans(command, reply);
        break;
      case 'ends':
        for (const { workflow, time } of command.earlyEnds)
          this.apply(workflow, createEvent('end', time + END_SLACK_MS, ''));
        break;
      case 'events':
        for (const { workflow, event } of command.events) this.apply(workflow, event);
        break;
      case 'gap':
        workflows.distrust(command.workflows, now);
        break;
      case 'tick':
        reply.hasMore = !this.tick();
        break;
      case 'graph':
        reply.graph = workflows.visit(command.workflow)?.view(now);
        break;
      case 'vouch':
        workflows.visit(command.workflow)?.vouch(command.waits);
        break;
      case 'standing':
        reply.standing = workflows
          .visit(command.workflow)
          ?.standingOf(command.detectionId, command.agents, now);
        break;
      case 'census':
        reply.census = workflows.census(now);
        break;
      case 'carry':
        reply.hasMore = this.scribe?.carry(workflows.records, command.isWhole) === false;
        break;
      case 'inherit':
        for (const legacy of command.legacies) this.legacies.add(legacy);
        break;
      case 'restore':
        reply.traces = command.pages.flatMap((page) => this.restoration?.read(page, now) ?? []);
        break;
      case 'resume':
        this.restoration?.finish();
        this.restoration = undefined;
        this.reviewLegacies();
        break;
      case 'collect_garbage':
        workflows.settle(now, this.timing.room);
        collectGarbage(command.shrinks);
    }
  }

  private readSpans(batch: SpanBatch, reply: Reply): void {
    let index = -1;
    let record: WorkflowRecord | undefined;
    const reader = new BatchReader(batch, this.settings.waitTools, (next, event) => {
      record = this.apply(batch.workflows[next] as string, event, next === index ? record : undefined);
      index = next;
    });
    reader.read(this.index);
    reply.rejections = reader.rejections;
    reply.tallies = reader.tallies;
  }

  private apply(workflow: string, event: Event, known?: WorkflowRecord): WorkflowRecord | undefined {
    const { workflows } = this;
    if (this.timing.onlyKnown && !workflows.records.has(workflow)) {
      this.reply.hasTurnedAway = true;
      return undefined;
    }
    event.arrivedAt = this.now;
    const record = known ?? workflows.recordFor(workflow, event);
    const isNew = record !== undefined && workflows.apply(record, event);
    this.counters.add(isNew ? FIRST_EVENT_COUNTER + numberOf(event.type) : Counter.duplicates);
    return record;
  }

  /** Says whether it has done all that was due. */
  private tick(): boolean {
    const { now } = this;
    this.workflows.reviewDue(now);
    if (now < this.nextSweep || this.isReplyFull) return !this.isReplyFull;
    this.reviewLegacies();
    this.workflows.sweep(now);
    if (this.isReplyFull) return false;
    this.nextSweep = now + Math.min(this.settings.scanInterval, this.settings.idle, this.settings.silence);
    return true;
  }

  private reviewLegacies(): void {
    const isOverdue = this.now >= this.dueAt(this.timing.resumedAt) + this.settings.silence;
    this.legacies.review((id) => this.workflows.records.get(id), isOverdue);
  }
}
