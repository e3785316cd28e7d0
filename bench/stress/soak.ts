import { inParallel } from '../contender.ts';
import { type Template, templateOf } from '../requests.ts';
import { type Act, eventSpans, SERIAL } from '../spans.ts';
import { check, Subject } from './subject.ts';

const PER_REQUEST = 100;
const FLATNESS = 1.1;

const OPENING: Act[] = [
  ['register', 'writer'],
  ['register', 'editor'],
  ['wait_for', 'editor', 'writer'],
  ['send', 'writer', 'editor', 'a draft'],
];
const ENDING: Act[] = [
  ['release', 'editor', 'writer'],
  ['send', 'editor', 'writer', 'a verdict'],
  ['complete', 'writer'],
  ['complete', 'editor'],
];

/** One in ten is left waiting, and one in ten just stops. */
function halves(): Template[] {
  const numbers = Array.from({ length: PER_REQUEST }, (_, number) => number);
  const endingOf = (number: number): Act[] =>
    number % 10 === 0 ? [] : ENDING.slice(0, number % 10 === 1 ? 2 : 4);
  return [
    numbers.flatMap((number) => eventSpans(`run-${SERIAL}-${number}`, OPENING)),
    numbers.flatMap((number) => eventSpans(`run-${SERIAL}-${number}`, endingOf(number), 100)),
  ].map((spans) => templateOf(spans, 'protobuf'));
}

export async function soak(workflows: number): Promise<void> {
  const subject = await Subject.start();
  const templates = halves();
  const requests = workflows / PER_REQUEST;
  const start = performance.now();
  let serial = 0;
  let planted: Promise<void> | undefined;
  await inParallel(4, async () => {
    while (serial < requests) {
      const own = ++serial;
      for (const template of templates) await subject.deliver(template.request(own));
      if (own >= requests / 2) planted ??= subject.plant('planted');
    }
  });
  const seconds = (performance.now() - start) / 1000;
  const samples = [...subject.residentMib];
  const fifths = [...Map.groupBy(samples, (_, at) => Math.floor((5 * at) / samples.length)).values()];
  const peaks = fifths.map((part) => Math.round(Math.max(...part)));
  const stored = ((await subject.metric('tangle_storage_bytes'))[''] ?? 0) / 2 ** 20;
  console.log(
    `         ${workflows} workflows in ${seconds.toFixed(0)} s, ${subject.refusals} refusals, ${stored.toFixed(0)} MiB stored`,
  );
  check(
    (peaks[4] as number) < FLATNESS * (peaks[1] as number),
    `memory is flat: by fifths, ${peaks.join(', ')} MiB`,
  );
  await planted;
  await subject.finish();
}
