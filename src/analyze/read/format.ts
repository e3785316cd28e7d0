import { fieldAt } from '../../otlp/field-header.ts';
import { OPEN_OBJECT } from '../../otlp/json/json-reader.ts';
import { FRAME_PREFIX_BYTES } from './protobuf.ts';

export const HEAD_BYTES = 512;
const ZSTD = '28b52ffd';

export type Format = 'empty' | 'text' | 'protobuf' | 'frames' | 'zstd' | 'archive' | 'binary';

/** Tells a file's format from its first bytes. */
export function formatOf(head: Buffer): Format {
  if (head.length === 0) return 'empty';
  // The Collector's file exporter can compress each request apart, behind its length.
  if ([0, FRAME_PREFIX_BYTES].some((at) => head.toString('hex', at, at + 4) === ZSTD)) return 'zstd';
  if (head.toString('hex', 0, 4) === '504b0304' || head.toString('latin1', 257, 262) === 'ustar')
    return 'archive';
  // A request begins with the byte for a line feed, and "{" is a fair length, but its tags are no text.
  if (head.every((byte) => byte >= 0x20 || byte === 0x09 || byte === 0x0a || byte === 0x0d)) return 'text';
  if (opensRequest(head, 0)) return 'protobuf';
  if (head[0] !== OPEN_OBJECT && opensRequest(head, FRAME_PREFIX_BYTES)) return 'frames';
  // A crash or a log's colours can leave control characters among lines of JSON.
  return /^\s*\[?\s*\{\s*"/m.test(head.toString()) ? 'text' : 'binary';
}

function opensRequest(head: Buffer, at: number): boolean {
  const resource = fieldAt(head, at);
  if (resource?.number !== 1) return false;
  return resource.size === resource.headerBytes || fieldAt(head, at + resource.headerBytes) !== undefined;
}
