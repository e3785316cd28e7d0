import type { Context, Overflow } from '../detect/context.ts';
import { createEvent, EVENT_TYPES, type Event, numberOf } from '../detect/event.ts';
import type { Report } from '../detect/finding.ts';
import type { Inquiry } from '../detect/standing.ts';
import { BatchReader, END_SLACK_MS } from './batch-reader.ts';
import { Counter, Counters } from './counters.ts';
import { ProcessTable } from './process-table.ts';
import type { Command, Message, Reply, ShardSettings, ShardSetup, SpanBatch } from './protocol.ts';
import { WorkflowTable } from './workflow-table.ts';

/** How long findings wait while senders work off a backlog, in multiples of `grace`. */
export const BACKLOG_GRACES = 3;
const FIRST_EVENT_COUNTER = Counter.events[EVENT_TYPES[0]];

/** The detectors for a share of all workflows. It is synchronous, and a message is its only input. */
export class Shard implements Context {
  readonly settings: ShardSettings;
  private readonly index: number;
  private readonly counters: Counters;
  private readonly processes: ProcessTable;
  private readonly workflows: WorkflowTable;
  private reply: Reply = { reports: [] };
  private now = 0;
  private backlogUntil = 0;
  private nextSweep = 0;

  constructor({ index, settings, counters, processes }: ShardSetup) {
    this.processes = new ProcessTable(processes);
    this.index = index;
    this.settings = settings;
    this.counters = new Counters(counters);
    this.workflows = new WorkflowTable(settings, this, this.counters);
  }

  handle({ command, now, backlogUntil }: Message): Reply {
    this.now = now;
    this.backlogUntil = backlogUntil;
    this.reply = { reports: [] };
    this.run(command, this.reply);
    this.workflows.settle(now);
    return this.reply;
  }

  dueAt(arrivedAt: number): number {
    const { grace } = this.settings;
    return Math.max(arrivedAt + grace, Math.min(arrivedAt + BACKLOG_GRACES * grace, this.backlogUntil));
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

  private run(command: Command, reply: Reply): void {
    if (command.kind === 'spans') this.readSpans(command, reply);
    else if (command.kind === 'events')
      for (const { workflow, event } of command.events) this.apply(workflow, event);
    else if (command.kind === 'gap') this.workflows.distrust(command.workflows, this.now);
    else if (command.kind === 'tick') this.tick();
    else if (command.kind === 'graph') reply.graph = this.workflows.visit(command.workflow)?.view(this.now);
    else if (command.kind === 'vouch') this.workflows.visit(command.workflow)?.vouch(command.waits);
    else if (command.kind === 'standing') {
      const { workflow, detectionId, agents } = command;
      reply.standing = this.workflows.visit(workflow)?.standingOf(detectionId, agents, this.now);
    } else reply.census = this.workflows.census(this.now);
  }

  private readSpans(batch: SpanBatch, reply: Reply): void {
    for (const { workflow, time } of batch.earlyEnds) {
      this.apply(workflow, createEvent('end', time + END_SLACK_MS, ''));
    }
    const reader = new BatchReader(batch, this.settings.waitTools, this.apply);
    reader.read(this.index);
    reply.rejections = reader.rejections;
    reply.tallies = reader.tallies;
  }

  private readonly apply = (workflow: string, event: Event): void => {
    event.arrivedAt = this.now;
    const isNew = this.workflows.apply(workflow, event);
    this.counters.add(isNew ? FIRST_EVENT_COUNTER + numberOf(event.type) : Counter.duplicates);
  };

  private tick(): void {
    const { now } = this;
    this.workflows.reviewDue(now);
    if (now < this.nextSweep) return;
    this.nextSweep = now + Math.min(this.settings.scanInterval, this.settings.idle, this.settings.silence);
    this.workflows.sweep(now);
  }
}
