import type { Event } from '../event.ts';

const MAX_SPANS = 256;

/** The spans that a client has announced as open. An end may arrive ahead of its announcement. */
export class OpenSpans {
  private readonly spans = new Map<number, Event | undefined>();

  get size(): number {
    return this.spans.size;
  }

  get open(): Event[] {
    return [...this.spans.values()].filter((event) => event !== undefined);
  }

  /** Takes a `span_open` or a `span_close`. */
  take(event: Event): void {
    const key = event.link?.id ?? 0;
    if (event.type === 'span_close') this.spans.set(key, undefined);
    else if (!this.spans.has(key)) this.spans.set(key, event);
    if (this.spans.size > MAX_SPANS) this.spans.delete(this.spans.keys().next().value as number);
  }

  /** The announcement that this one repeats, if its span is still open. */
  originalOf({ link }: Event): Event | undefined {
    return this.spans.get(link?.id ?? 0);
  }

  /** The span itself has arrived. */
  close(key: number): void {
    if (this.spans.has(key)) this.spans.set(key, undefined);
  }
}
