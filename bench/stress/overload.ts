import { setTimeout as sleep } from 'node:timers/promises';
import { inParallel } from '../contender.ts';
import { Feed } from '../feed.ts';
import { templateOf } from '../requests.ts';
import { batchesOf, WORKLOADS } from '../workloads.ts';
import { check, encoded, Subject } from './subject.ts';

const SECONDS = { measure: 10, overload: 20 };
/** As many senders as there may be, each with one request under way. */
const SENDERS = 800;
const LOAD = { asked: 2.2, least: 2 };
/** Of the rate before. Runs on an idle machine differ by a tenth. */
const RECOVERED = 0.8;

/** Requests a second, from senders that wait for their answers. */
async function capacityOf(subject: Subject, next: () => Buffer): Promise<number> {
  const end = performance.now() + SECONDS.measure * 1000;
  let taken = 0;
  await inParallel(4, async () => {
    for (; performance.now() < end; taken++) await subject.deliver(next());
  });
  return taken / SECONDS.measure;
}

/** Sends at a rate whatever the answers, and counts them. A sender repeats what was refused. */
async function flood(subject: Subject, next: () => Buffer, perSecond: number) {
  const answers = { accepted: 0, retryable: 0, other: 0 };
  // A busy server accepts connections slowly, which would hold the load back before it arrived.
  await inParallel(SENDERS, () => subject.deliver(encoded([])));
  const start = performance.now();
  let sent = 0;
  await inParallel(SENDERS, async () => {
    for (let body = next(); ;) {
      const dueIn = start + (1000 * sent++) / perSecond - performance.now();
      if (performance.now() + Math.max(dueIn, 0) > start + SECONDS.overload * 1000) return;
      if (dueIn > 0) await sleep(dueIn);
      const answer = await subject.post(body).catch(() => undefined);
      answers[answer?.status === 200 ? 'accepted' : answer?.isRetryable ? 'retryable' : 'other']++;
      if (answer?.status === 200) body = next();
    }
  });
  return answers;
}

export async function overload(): Promise<void> {
  const subject = await Subject.start();
  const templates = batchesOf(WORKLOADS.events().spans, 512).map((spans) => templateOf(spans, 'protobuf'));
  const feed = new Feed(templates, 1);
  const next = (): Buffer => feed.next().body;
  await capacityOf(subject, next);
  const before = await capacityOf(subject, next);

  const planted = subject.plant('planted');
  const answers = await flood(subject, next, LOAD.asked * before);
  const load = (answers.accepted + answers.retryable + answers.other) / SECONDS.overload / before;
  check(
    load >= LOAD.least && answers.retryable > 0 && answers.other === 0,
    `at ${load.toFixed(1)} times ${before.toFixed(0)} requests a second: ${JSON.stringify(answers)}`,
  );

  subject.refusals = 0;
  const after = await capacityOf(subject, next);
  check(
    subject.refusals === 0 && after >= RECOVERED * before,
    `in the ${SECONDS.measure} s after, it takes ${after.toFixed(0)} a second, with ${subject.refusals} refusals`,
  );
  await planted;
  await subject.finish();
}
