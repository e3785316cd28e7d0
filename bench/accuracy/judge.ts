import { Analysis } from '../../src/analyze/analysis.ts';
import { readTraces } from '../../src/analyze/read/traces.ts';
import { parseConfig } from '../../src/config/load.ts';
import type { Detection } from '../../src/detections/detection.ts';

export interface Request {
  signal: 'traces' | 'logs';
  body: Buffer;
}

export async function readRequests(path: string): Promise<Request[]> {
  const requests: Request[] = [];
  for await (const { signal, protobuf } of readTraces(path))
    requests.push({ signal, body: Buffer.from(protobuf) });
  return requests;
}

/** What an operator would be told of: anything at `warning` or above, and every stall. */
export function alarmsIn(requests: readonly Request[], detectors: object = {}): Detection[] {
  const analysis = new Analysis(parseConfig(JSON.stringify({ detectors })));
  for (const { body, signal } of requests) analysis.take(body, signal);
  return analysis.finish().detections.filter(({ type, severity }) => severity !== 'info' || type === 'stall');
}
