import type { Template } from './requests.ts';

export interface Request {
  body: Buffer;
  spans: number;
}

/** Copies of a cohort's requests, with a number of copies under way at once, each at another stage. */
export class Feed {
  copies = 0;
  private turn = 0;
  private readonly underWay: { serial: number; next: number }[];
  private readonly templates: readonly Template[];

  constructor(templates: readonly Template[], atOnce: number) {
    this.templates = templates;
    // Below 0, one has yet to begin.
    this.underWay = Array.from({ length: atOnce }, (_, at) => ({
      serial: 0,
      next: -(at % templates.length),
    }));
  }

  next(): Request {
    for (;;) {
      const copy = this.underWay[this.turn++ % this.underWay.length] as Feed['underWay'][number];
      if (copy.next === this.templates.length) copy.next = 0;
      if (copy.next === 0) copy.serial = ++this.copies;
      const template = this.templates[copy.next++];
      if (template) return { body: template.request(copy.serial), spans: template.spans };
    }
  }

  /** What it takes to finish the copies that have begun. */
  *rest(): Generator<Request> {
    for (const { serial, next } of this.underWay) {
      for (const template of next > 0 ? this.templates.slice(next) : [])
        yield { body: template.request(serial), spans: template.spans };
    }
  }
}
