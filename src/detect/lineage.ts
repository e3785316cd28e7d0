import type { Context } from './context.ts';
import { compareEvents, type Event, isNamed, UNNAMED } from './event.ts';
import { CLOCK_SLACK_MS, type Link } from './step.ts';

const MAX_SPANS = 4096;
const MAX_WAITING = 16_384;
/** Bounds the climb, since nothing stops a sender from making spans their own ancestors. */
const MAX_HOPS = 64;

const linkOf = (event: Event): Link => event.link as Link;
const hasContent = (event: Event): boolean => !Number.isNaN(event.digest);

/**
 * Joins a workflow's spans into their tree. Most frameworks name an agent only on a span around its
 * steps, which arrives after them, so events are amended as their ancestors come.
 */
export class Lineage {
  /** The time of the earliest event that has been amended since this was last reset. */
  amendedFrom = Number.POSITIVE_INFINITY;
  private readonly spans = new Map<number, Event>();
  /** Events by the ancestor that they lack. */
  private readonly waiting = new Map<number, Event[]>();
  private waitingCount = 0;
  private lastTurn: Event | undefined;
  private lastScopeAt = Number.NEGATIVE_INFINITY;
  private readonly context: Context;
  private readonly onRequest: (request: Event) => void;

  /** @param onRequest is given each request, once the model call that made it has arrived */
  constructor(context: Context, onRequest: (request: Event) => void) {
    this.context = context;
    this.onRequest = onRequest;
  }

  get size(): number {
    return this.spans.size + this.waitingCount;
  }

  /** The steps that no agent's span has closed over yet, by the ancestor that they lack. */
  get orphans(): Iterable<readonly Event[]> {
    return this.waiting.values();
  }

  get events(): Event[] {
    return [...this.spans.values(), ...[...this.orphans].flat()];
  }

  /** A graph's latest turn, unless a span that may be its run has ended since. */
  get openTurn(): Event | undefined {
    const { lastTurn } = this;
    return lastTurn && lastTurn.time > this.lastScopeAt + CLOCK_SLACK_MS ? lastTurn : undefined;
  }

  add(event: Event): void {
    if (event.type === 'scope') this.lastScopeAt = Math.max(this.lastScopeAt, event.time);
    else if (event.type === 'turn' && compareEvents(event, this.lastTurn ?? event) >= 0)
      this.lastTurn = event;
    const { id, parent, role } = linkOf(event);
    if (event.type === 'request' && id !== 0) this.onRequest(event);
    if (role !== 'part' || event.type !== 'scope') this.climb(event, parent);
    if (id === 0 || event.type === 'request') return;
    this.spans.set(id, event);
    if (this.spans.size > MAX_SPANS) this.spans.delete(this.spans.keys().next().value as number);
    const children = this.waiting.get(id);
    if (children === undefined) return;
    this.waiting.delete(id);
    this.waitingCount -= children.length;
    for (const child of children) this.climb(child, id);
  }

  private climb(event: Event, from: number): void {
    for (let id = from, hops = 0; id !== 0 && hops < MAX_HOPS; hops++) {
      const ancestor = this.spans.get(id);
      if (ancestor === undefined) {
        this.wait(event, id);
        return;
      }
      if (this.meet(event, ancestor)) return;
      id = linkOf(ancestor).parent;
    }
  }

  /** Says whether the event has all that it needs of its ancestors. */
  private meet(event: Event, ancestor: Event): boolean {
    const link = linkOf(event);
    const { id, role } = linkOf(ancestor);
    if (link.role === 'agent') {
      if (role !== 'agent' && role !== 'tool') return false;
      link.lane = id;
      this.amend(event);
      return true;
    }
    if (role === 'model' && id === link.parent && !this.meetCall(event, ancestor)) return true;
    link.isEnclosed ||= role === 'part' && linkOf(ancestor).isEnclosed;
    if (role !== 'agent') return false;
    if (event.step?.kind === 'model' && hasContent(event)) this.shadow(ancestor);
    if (event.agent === UNNAMED && isNamed(ancestor)) {
      event.agent = link.owner = ancestor.agent;
      this.amend(event);
    }
    return true;
  }

  /** For what lies directly under a model call: its log records, or another instrumentation's span of it. */
  private meetCall(event: Event, call: Event): boolean {
    const { step } = call;
    if (event.type === 'content') {
      if (!step || !event.step || event.time <= linkOf(call).toldAt) return false;
      linkOf(call).toldAt = event.time;
      call.digest = step.ownDigest = event.digest;
      call.label = event.label;
      step.said = event.step.said;
      step.asked = event.step.asked;
      this.amend(call);
      return false;
    }
    if (event.agent === UNNAMED) event.agent = call.agent;
    if (event.type === 'request' && linkOf(event).id === 0) {
      linkOf(event).lane = linkOf(call).lane;
      this.onRequest(event);
    } else if (event.step?.kind === 'model')
      this.shadow(hasContent(event) && !hasContent(call) ? call : event);
    return true;
  }

  private shadow(event: Event): void {
    if (event.step === undefined || event.step.isShadowed || event.step.kind === 'node') return;
    event.step.isShadowed = true;
    this.amend(event);
  }

  private amend({ time }: Event): void {
    this.amendedFrom = Math.min(this.amendedFrom, time);
  }

  private wait(event: Event, id: number): void {
    if (this.waitingCount === MAX_WAITING) this.forgetOldest();
    this.waitingCount++;
    const siblings = this.waiting.get(id);
    if (siblings) siblings.push(event);
    else this.waiting.set(id, [event]);
  }

  private forgetOldest(): void {
    this.context.overflow('unattributed_steps');
    for (const [id, events] of this.waiting) {
      this.waitingCount -= events.splice(0, this.waitingCount - MAX_WAITING / 2).length;
      if (events.length > 0) return;
      this.waiting.delete(id);
    }
  }
}
