import { gzipSync } from 'node:zlib';
import { Client, compressionAlgorithms, credentials } from '@grpc/grpc-js';
import { inParallel } from '../contender.ts';
import { asIs, EXPORT_PATH } from '../protocol.ts';
import { templateOf } from '../requests.ts';
import { eventSpans } from '../spans.ts';
import { WORKLOADS } from '../workloads.ts';
import { check, encoded, MIB, Subject } from './subject.ts';

const JSON_TYPE = { 'content-type': 'application/json' };

async function timed(what: string, expected: RegExp, answer: () => Promise<string>): Promise<void> {
  const start = performance.now();
  const text = await answer();
  const ms = performance.now() - start;
  check(
    expected.test(text) && ms < 1000,
    `${what}, in ${ms.toFixed(0)} ms: ${text.replace(/[^ -~]/g, '').slice(0, 90)}`,
  );
}

export async function refusals(): Promise<void> {
  const bomb = gzipSync(Buffer.alloc(400 * MIB));
  const nested = Buffer.from(`{"unknown":${'['.repeat(30 * MIB)}`);
  const name = 'n'.repeat(10e6);
  const named = encoded(eventSpans('w', [['register', name]]));
  const subject = await Subject.start();
  const otlp = async (body: Buffer, headers?: Record<string, string>): Promise<string> => {
    const { status, text } = await subject.post(body, headers);
    return `${status} ${text}`;
  };
  const rest = async (body: Buffer | string): Promise<string> => {
    const response = await fetch(`http://${subject.server.addresses.admin}/v1/events`, {
      method: 'POST',
      headers: JSON_TYPE,
      body,
    });
    return `${response.status} ${await response.text()}`;
  };
  await timed('a 400 MiB gzip body', /^413/, () => otlp(bomb, { 'content-encoding': 'gzip' }));
  await timed('deep nesting', /^400/, () => otlp(nested, JSON_TYPE));
  await timed('deep nesting by REST', /^4/, () => rest(nested));
  await timed('a 10 MB agent name', /^200.*longer than/s, () => otlp(named));
  await timed('the same by REST', /^400/, () =>
    rest(JSON.stringify({ type: 'register', workflow_id: 'w', from_agent: name })),
  );

  const gzipping = { 'grpc.default_compression_algorithm': compressionAlgorithms.gzip };
  const client = new Client(subject.server.addresses.grpc, credentials.createInsecure(), gzipping);
  const error = await new Promise((settle) =>
    client.makeUnaryRequest(EXPORT_PATH, asIs, asIs, Buffer.alloc(400 * MIB), settle),
  );
  check(/RESOURCE_EXHAUSTED/.test(String(error)), `400 MiB in gzip over gRPC: ${error}`);
  client.close();

  const answers = new Set<string>();
  await inParallel(
    32,
    async () => void answers.add((await otlp(bomb, { 'content-encoding': 'gzip' })).slice(0, 3)),
  );
  check(answers.isSubsetOf(new Set(['413', '503'])), `32 such bodies at once: ${[...answers]}`);
  await subject.finish();
}

/** Requests just under `limits.request`, into a sidecar whose tables are full. */
export async function largest(): Promise<void> {
  const small = templateOf(WORKLOADS.events().spans, 'protobuf');
  const subject = await Subject.start();
  let serial = 0;
  for (let sent = 0; sent < 4e6; sent += small.spans) await subject.deliver(small.request(++serial));
  // Protobuf messages that are joined are one message.
  const large = (): Buffer =>
    Buffer.concat(
      Array.from({ length: Math.floor((64 * MIB) / small.bytes) }, () => small.request(++serial)),
    );
  const start = performance.now();
  await inParallel(4, async () => {
    for (let round = 0; round < 2; round++) await subject.deliver(large());
  });
  console.log(
    `         8 were taken in ${((performance.now() - start) / 1000).toFixed(0)} s, after ${subject.refusals} refusals`,
  );
  await subject.finish();
}
