import { jsonToProtobuf } from '../../../otlp/json/transcode.ts';
import { DecodeError } from '../../../otlp/wire-reader.ts';
import { joined } from '../../../support/chunks.ts';
import type { Faults } from '../faults.ts';
import { type Label, type Labelled, onceLabelled } from '../labels.ts';
import type { ReadSignal, Requests } from '../request.ts';
import type { JsonCursor } from './cursor.ts';
import { attempt, type Run, requestsOf } from './run.ts';

// Grafana's downloads and old Collectors call a scope an instrumentation library.
const SCOPES_KEY = /^(?:scope|instrumentation_?library)_?(?:spans|logs)$/i;
const SCOPE_KEY = /^(?:scope|instrumentation_?library)$/i;
const ITEMS_KEY = /^(?:spans|log_?records|logs)$/i;

/** Inside a string its quotes would be escaped, so this matches only real keys. */
const BASE64_ID = /("(?:trace|span|parent_?[sS]pan)(?:Id|_id)"\s*:\s*")([\w+/-]{11}=|[\w+/-]{22}==)"/g;

const envelopeOf = (resources: string, scopes: string, items: string) => ({
  beforeResource: Buffer.from(`{"${resources}":[{"resource":`),
  beforeScope: Buffer.from(`,"${scopes}":[{"scope":`),
  beforeItems: Buffer.from(`,"${items}":[`),
  afterItems: Buffer.from(']}]}]}'),
});
const ENVELOPES = {
  traces: envelopeOf('resourceSpans', 'scopeSpans', 'spans'),
  logs: envelopeOf('resourceLogs', 'scopeLogs', 'logRecords'),
};
const NO_LABEL = Buffer.from('null');

interface Piece extends Run, Labelled {
  labels: [resource: Label, scope: Label];
}

/** Reads an array of resources, each with its spans or log records, however large it is. */
export async function* readResources(json: JsonCursor, signal: ReadSignal, faults: Faults): Requests {
  for (let more = await json.firstElement(); more; more = await json.nextElement()) {
    for await (const piece of onceLabelled(resourcePieces(json))) {
      yield* requestsOf(piece, signal, (items) => transcode(signal, wrapped(signal, piece, items)), faults);
    }
  }
}

/** @throws DecodeError */
export function transcode(signal: ReadSignal, document: readonly Buffer[]): Buffer {
  const protobuf = attempt(() => jsonToProtobuf(signal, document));
  return protobuf instanceof DecodeError ? jsonToProtobuf(signal, [withHexIds(joined(document))]) : protobuf;
}

/** Tempo's API, like anything that uses protobuf's own JSON mapping, writes ids in base64. */
function withHexIds(document: Buffer): Buffer {
  const respell = (_: string, key: string, id: string): string =>
    `${key}${Buffer.from(id, 'base64').toString('hex')}"`;
  return Buffer.from(document.toString('latin1').replace(BASE64_ID, respell), 'latin1');
}

async function* resourcePieces(json: JsonCursor): AsyncGenerator<Piece> {
  const resource: Label = {};
  for (let key = await json.firstKey(); key !== undefined; key = await json.nextKey()) {
    if (key === 'resource') resource.bytes = await json.take();
    else if (!SCOPES_KEY.test(key)) await json.skip();
    else {
      for (let more = await json.firstElement(); more; more = await json.nextElement()) {
        yield* scopePieces(json, resource);
      }
    }
  }
}

async function* scopePieces(json: JsonCursor, resource: Label): AsyncGenerator<Piece> {
  const scope: Label = {};
  for (let key = await json.firstKey(); key !== undefined; key = await json.nextKey()) {
    if (SCOPE_KEY.test(key)) scope.bytes = await json.take();
    else if (!ITEMS_KEY.test(key)) await json.skip();
    else for await (const run of json.runs()) yield { ...run, labels: [resource, scope] };
  }
}

function wrapped(signal: ReadSignal, { labels: [resource, scope] }: Piece, items: Buffer): Buffer[] {
  const { beforeResource, beforeScope, beforeItems, afterItems } = ENVELOPES[signal];
  const labels = [beforeResource, resource.bytes ?? NO_LABEL, beforeScope, scope.bytes ?? NO_LABEL];
  return [...labels, beforeItems, items, afterItems];
}
