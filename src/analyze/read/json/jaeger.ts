import { DecodeError } from '../../../otlp/wire-reader.ts';
import type { Faults } from '../faults.ts';
import { type Label, type Labelled, onceLabelled } from '../labels.ts';
import type { Requests } from '../request.ts';
import type { JsonCursor } from './cursor.ts';
import { type Fields, fieldsOf, jaegerToProtobuf } from './jaeger-spans.ts';
import { attempt, type Run, requestsOf } from './run.ts';

interface Piece extends Run, Labelled {}

/** Reads the rest of one Jaeger trace, of which `key` has just been read. */
export async function* readJaegerTrace(json: JsonCursor, key: string, faults: Faults): Requests {
  const label: Label = {};
  let processes: Fields | undefined;
  for await (const piece of onceLabelled(tracePieces(json, key, label))) {
    if (label.bytes !== undefined) processes ??= processesOf(label.bytes, json, faults);
    const convert = (spans: Buffer): Buffer => jaegerToProtobuf(parse(`[${spans}]`), processes ?? {});
    yield* requestsOf(piece, 'traces', convert, faults);
  }
}

async function* tracePieces(json: JsonCursor, firstKey: string, processes: Label): AsyncGenerator<Piece> {
  for (let key: string | undefined = firstKey; key !== undefined; key = await json.nextKey()) {
    if (key === 'processes') processes.bytes = await json.take();
    else if (key !== 'spans') await json.skip();
    else for await (const run of json.runs()) yield { ...run, labels: [processes] };
  }
}

function processesOf(bytes: Buffer, json: JsonCursor, faults: Faults): Fields {
  const processes = attempt(() => parse(bytes.toString()));
  if (!(processes instanceof DecodeError)) return fieldsOf(processes);
  faults.blame(processes, json.place);
  return {};
}

/** Jaeger's times are in microseconds, which a double holds exactly. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text.
    throw new DecodeError('invalid JSON in a Jaeger trace');
  }
}
