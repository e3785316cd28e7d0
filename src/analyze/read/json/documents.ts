import { OPEN_ARRAY, OPEN_OBJECT } from '../../../otlp/json/json-reader.ts';
import { DecodeError } from '../../../otlp/wire-reader.ts';
import type { Faults } from '../faults.ts';
import { type Input, RUN_BYTES } from '../input.ts';
import { Damage, type ReadSignal, type Request, type Requests } from '../request.ts';
import { signalOf } from '../signal.ts';
import { COMMA, END, JsonCursor } from './cursor.ts';
import { readJaegerTrace } from './jaeger.ts';
import { readResources, transcode } from './otlp.ts';
import { attempt } from './run.ts';
import { LINE_FEED } from './value-scanner.ts';

const SIGNALS_BY_KEY = new Map<string, ReadSignal>([
  ['resourceSpans', 'traces'],
  ['resource_spans', 'traces'],
  ['batches', 'traces'],
  ['resourceLogs', 'logs'],
  ['resource_logs', 'logs'],
]);
/** Around the answers of Tempo's API v2, Jaeger's API v3 and Jaeger's UI. */
const WRAPPER_KEYS = ['trace', 'result', 'data'];
const MAX_WRAPPERS = 8;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const REQUEST_START = /^\{ ?"(resourceSpans|resourceLogs)"/;
const REQUEST_START_BYTES = 20;
const MAX_WHOLE_LINE_BYTES = 4 * RUN_BYTES;

/** Reads JSON values one after another, whatever their layout, and finds the traces in them. */
export class JsonDocuments {
  private readonly json: JsonCursor;
  private readonly faults: Faults;
  private lastLineTried = 0;

  constructor(input: Input, faults: Faults) {
    this.json = new JsonCursor(input);
    this.faults = faults;
  }

  async *requests(): Requests {
    const { json } = this;
    for (let next = await json.peek(); next !== END; next = await json.peek()) {
      try {
        if (next !== OPEN_OBJECT && next !== OPEN_ARRAY) {
          await this.skipSeparator();
          continue;
        }
        const request = await this.wholeLine();
        if (request) yield request;
        else yield* this.value(0);
      } catch (error) {
        this.faults.blame(error);
        await json.recover();
      }
    }
  }

  /** Files that were joined have marks in the middle, and what is left of a damaged array has commas. */
  private async skipSeparator(): Promise<void> {
    const { input, place } = this.json;
    const head = await input.head(BYTE_ORDER_MARK.length);
    if (head.equals(BYTE_ORDER_MARK)) input.at += head.length;
    else if (head[0] === COMMA) input.at++;
    else throw new Damage('text that is not a JSON document', place);
  }

  /** A line that is one sound request needs no cutting up, which saves a pass. Otherwise nothing is read. */
  private async wholeLine(): Promise<Request | undefined> {
    const { input, line, place } = this.json;
    if (line === this.lastLineTried) return undefined;
    this.lastLineTried = line;
    const key = REQUEST_START.exec((await input.head(REQUEST_START_BYTES)).toString('latin1'))?.[1];
    const signal = SIGNALS_BY_KEY.get(key ?? '');
    if (signal === undefined) return undefined;
    let end = input.bytes.indexOf(LINE_FEED, input.at);
    for (let more = true; end < 0; end = input.bytes.indexOf(LINE_FEED, input.at)) {
      if (!more || input.left >= MAX_WHOLE_LINE_BYTES) return undefined;
      more = await input.has(input.left + Math.ceil(input.left / 2));
    }
    const protobuf = attempt(() => transcode(signal, [input.bytes.subarray(input.at, end)]));
    // The transcoder finds nothing under the old names of OTLP's fields.
    if (protobuf instanceof DecodeError || signalOf(protobuf) === undefined) return undefined;
    input.at = end;
    return { signal, protobuf, place };
  }

  private async *value(wrappers: number): Requests {
    const { json } = this;
    if (wrappers > MAX_WRAPPERS) await json.skip();
    else if ((await json.peek()) !== OPEN_ARRAY) yield* this.object(wrappers);
    else {
      for (let more = await json.firstElement(); more; more = await json.nextElement()) {
        yield* this.value(wrappers + 1);
      }
    }
  }

  private async *object(wrappers: number): Requests {
    const { json, faults } = this;
    for (let key = await json.firstKey(); key !== undefined; key = await json.nextKey()) {
      const signal = SIGNALS_BY_KEY.get(key);
      faults.isTelemetry ||= signal !== undefined || key === 'traceID';
      if (signal !== undefined) yield* readResources(json, signal, faults);
      else if (WRAPPER_KEYS.includes(key)) yield* this.value(wrappers + 1);
      else if (key === 'spans' || key === 'processes') return yield* readJaegerTrace(json, key, faults);
      else await json.skip();
    }
  }
}
