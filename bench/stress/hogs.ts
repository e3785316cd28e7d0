// Workflows that would take all there is. A deadlock is planted beside each.

import { inParallel } from '../contender.ts';
import { templateOf } from '../requests.ts';
import { type Act, eventSpans, SERIAL } from '../spans.ts';
import { check, encoded, Subject } from './subject.ts';

const SECONDS = 25;
const TRACE = 'ab'.repeat(16);
const range = (count: number): number[] => Array.from({ length: count }, (_, at) => at);
const actsOf = (count: number, act: (at: number) => Act): Act[] => range(count).map(act);

async function beside(request: (serial: number) => Buffer, lanes: number): Promise<void> {
  const subject = await Subject.start();
  const end = performance.now() + SECONDS * 1000;
  let serial = 0;
  let planted: Promise<void> | undefined;
  await inParallel(lanes, async () => {
    while (performance.now() < end) {
      await subject.deliver(request(serial++));
      if (performance.now() > end - 15_000) planted ??= subject.plant('planted');
    }
  });
  await planted;
  const detections = await subject.metric('tangle_detections_total');
  const total = Object.values(detections).reduce((sum, count) => sum + count, 0);
  check(total > 1, `it is reported too, in ${serial} requests: ${JSON.stringify(detections)}`);
  await subject.finish();
}

export function endlessTrace(): Promise<void> {
  const lap: Act[] = [
    ['wait_for', 'b', 'a'],
    ['send', 'a', 'b', 'a draft'],
    ['release', 'b', 'a'],
    ['send', 'b', 'a', 'no'],
  ];
  const acts = actsOf(512, (at) => lap[at % lap.length] as Act);
  return beside((serial) => encoded(eventSpans('endless', acts, 5120 * serial, TRACE)), 2);
}

/** They wait in a ring, and go on sending. */
export function crowd(): Promise<void> {
  const [agents, batch] = [100_000, 1000];
  return beside((serial) => {
    const name = (at: number): string => `agent ${(serial * batch + at) % agents}`;
    const acts = actsOf(batch, (at) => [
      serial * batch < agents ? 'wait_for' : 'send',
      name(at),
      name(at + 1),
      `${serial}`,
    ]);
    return encoded(eventSpans('crowd', acts, 10 * batch * serial, TRACE));
  }, 1);
}

function stormOf(acts: readonly Act[]): Promise<void> {
  const spans = range(100).flatMap((number) => eventSpans(`storm-${SERIAL}-${number}`, acts));
  return beside(templateOf(spans, 'protobuf').request, 4);
}

/** Each workflow is a loop that has ended, and so a warning and its resolution. */
export const loopStorm = (): Promise<void> =>
  stormOf([...actsOf(4, () => ['send', 'a', 'b', 'again']), ['complete', 'a']]);

export const deadlockStorm = (): Promise<void> =>
  stormOf([
    ['wait_for', 'a', 'b'],
    ['wait_for', 'b', 'a'],
  ]);

/** CPU time for the same number of events, in workflows of each size. */
export async function scaling(): Promise<void> {
  const total = 640_000;
  const costs: number[] = [];
  for (const size of [32, 320, 3200, 32_000]) {
    const acts = actsOf(size, (at) => {
      const [from, to] = [`agent ${(at >> 2) % (size >> 3)}`, `agent ${((at >> 2) + 1) % (size >> 3)}`];
      return (
        [
          ['wait_for', to, from],
          ['send', from, to, `${at}`],
          ['release', to, from],
          ['register', to],
        ] as Act[]
      )[at % 4] as Act;
    });
    const spans = range(Math.ceil(512 / size)).flatMap((number) => eventSpans(`${SERIAL}-${number}`, acts));
    const parts = Map.groupBy(spans, (_, at) => Math.floor(at / 640)).values();
    const templates = [...parts.map((part) => templateOf(part, 'protobuf'))];
    const subject = await Subject.start();
    let serial = 0;
    const measure = async (): Promise<number> => {
      const before = subject.server.usage().cpuSeconds;
      for (let sent = 0; sent < total; sent += spans.length, serial++)
        for (const part of templates) await subject.deliver(part.request(serial));
      return subject.server.usage().cpuSeconds - before;
    };
    await measure();
    const [cost, last] = [((await measure()) * size) / total, costs.at(-1)];
    costs.push(cost);
    check(
      cost < 20 * (last ?? cost),
      `${size} events cost ${(cost * 1000).toFixed(2)} ms${last ? `, ${(cost / last).toFixed(1)} times the last` : ''}`,
    );
    await subject.finish();
  }
}
