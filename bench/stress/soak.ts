import { setTimeout as sleep } from 'node:timers/promises';
import { type Template, templateOf } from '../requests.ts';
import { type Act, batchesOf, eventSpans, SERIAL, WORKLOADS } from '../workloads.ts';
import { check, inParallel, Subject } from './subject.ts';

const PER_REQUEST = 100;
const FLATNESS = 1.1;
const OVERLOAD_SECONDS = 20;
/** As many senders as there may be, each with one request under way. */
const MAX_IN_FLIGHT = 800;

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

/** Offers twice what was taken when senders waited for their answers. */
export async function overload(): Promise<void> {
  const subject = await Subject.start();
  const templates = batchesOf(WORKLOADS.events(), 512, 16).map((spans) => templateOf(spans, 'protobuf'));
  let serial = 0;
  const next = (): Buffer => (templates[++serial % templates.length] as Template).request(serial);
  async function capacity(): Promise<number> {
    const [first, end] = [serial, performance.now() + 10_000];
    await inParallel(4, async () => {
      while (performance.now() < end) await subject.deliver(next());
    });
    return (serial - first) / 10;
  }
  await capacity();
  const before = await capacity();

  const answers = { accepted: 0, retryable: 0, other: 0 };
  const underWay = new Set<Promise<unknown>>();
  const planted = subject.plant('planted');
  const start = performance.now();
  for (let offered = 0; performance.now() - start < OVERLOAD_SECONDS * 1000; await sleep(5)) {
    for (
      ;
      offered < (2 * before * (performance.now() - start)) / 1000 && underWay.size < MAX_IN_FLIGHT;
      offered++
    ) {
      const request: Promise<unknown> = subject
        .post(next())
        .then(
          ({ status, isRetryable }) =>
            answers[status === 200 ? 'accepted' : isRetryable ? 'retryable' : 'other']++,
          () => answers.other++,
        )
        .then(() => underWay.delete(request));
      underWay.add(request);
    }
  }
  await Promise.all(underWay);
  const offered = (answers.accepted + answers.retryable + answers.other) / OVERLOAD_SECONDS / before;
  check(
    answers.retryable > 0 && answers.other === 0,
    `at ${offered.toFixed(1)} times ${before.toFixed(0)} requests a second: ${JSON.stringify(answers)}`,
  );
  // Memory that was taken from the shards comes back slowly.
  await capacity();
  subject.refusals = 0;
  const after = await capacity();
  check(
    subject.refusals === 0,
    `10 s later it takes ${after.toFixed(0)} a second, with ${subject.refusals} refusals`,
  );
  await planted;
  await subject.finish();
}
