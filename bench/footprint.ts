// What a sidecar costs when it has little to do, and how soon it answers when it has half of what it can take.
import { setTimeout as sleep } from 'node:timers/promises';
import { Contender } from './contender.ts';
import { Feed } from './feed.ts';
import { templateOf } from './requests.ts';
import { type ServerName, startServer } from './servers.ts';
import { actsOf, eventSpans, SERIAL } from './spans.ts';
import { inMib, quantileOf, table } from './table.ts';
import { TRANSPORTS } from './transports.ts';
import { batchesOf, COHORT, WORKLOADS } from './workloads.ts';

const STARTS = 9;
const IDLE_SECONDS = { settling: 10, measured: 20 };
const LIVE = { first: 50_000, last: 150_000 };
/** Four registrations, and a lap of waits, sends and releases up to its last wait. */
const LIVE_EVENTS = 14;
const PROBES = 500;

type Row = ReturnType<typeof table>;

async function idle(row: Row): Promise<void> {
  const startMs: number[] = [];
  while (startMs.length < STARTS) {
    const start = performance.now();
    const server = await startServer('sidecar');
    startMs.push(performance.now() - start);
    await server.stop();
  }
  row('Ready after, median of nine', `${quantileOf(startMs, 0.5).toFixed(0)} ms`);
  const server = await startServer('sidecar');
  await sleep(IDLE_SECONDS.settling * 1000);
  const before = server.usage();
  await sleep(IDLE_SECONDS.measured * 1000);
  const { cpuSeconds, residentBytes } = server.usage();
  row('Idle: resident', `${inMib(residentBytes)} MiB`);
  row('Idle: of a core', `${((100 * (cpuSeconds - before.cpuSeconds)) / IDLE_SECONDS.measured).toFixed(2)}%`);
  await server.stop();
}

/** The growth between two large numbers, so that what the runtime takes under any load is left out. */
async function liveWorkflows(row: Row): Promise<void> {
  const acts = actsOf('healthy').slice(0, LIVE_EVENTS);
  const spans = Array.from({ length: COHORT }, (_, at) => eventSpans(`run-${SERIAL}-${at}`, acts)).flat();
  const template = templateOf(spans, 'protobuf');
  const server = await startServer('roomy');
  const sender = TRANSPORTS.protobuf.connect(server.addresses);
  let copies = 0;
  const residentAt = async (workflows: number): Promise<number> => {
    while (copies * COHORT < workflows) await sender.send(template.request(++copies));
    return server.usage().residentBytes;
  };
  const [before, after] = [await residentAt(LIVE.first), await residentAt(LIVE.last)];
  const { active_workflows } = JSON.parse(await server.read('/v1/overview'));
  if (active_workflows !== LIVE.last)
    throw new Error(`${active_workflows} workflows are left of ${LIVE.last}`);
  row('Resident for each live workflow', `${((after - before) / (LIVE.last - LIVE.first)).toFixed(0)} B`);
  await sender.close();
  await server.stop();
}

/** The answers' times, for requests that each close a cycle of waits. */
async function probe(background: Contender, rate: number): Promise<string> {
  const sender = TRANSPORTS.protobuf.connect(background.server.addresses);
  const [opening, closing] = batchesOf(eventSpans(`probe-${SERIAL}`, actsOf('deadlock')), 7).map((spans) =>
    templateOf(spans, 'protobuf'),
  );
  const loading = background.load(8, rate);
  const times: number[] = [];
  for (let serial = 0; serial < PROBES; serial++) {
    await sender.send(opening?.request(serial) as Buffer);
    const start = performance.now();
    await sender.send(closing?.request(serial) as Buffer);
    times.push(performance.now() - start);
    await sleep(10);
  }
  await loading;
  await sender.close();
  const [p50, p99] = [0.5, 0.99].map((part) => quantileOf(times, part).toFixed(1));
  return `${p50} and ${p99} ms, at ${(rate / 1000).toFixed(0)}k spans a second`;
}

/** A request is answered only once its suspicion has been raised, so the answer's time is an upper bound. */
async function suspicion(row: Row): Promise<void> {
  const templates = batchesOf(WORKLOADS.events().spans, 512).map((spans) => templateOf(spans, 'protobuf'));
  const loadOn = async (name: ServerName): Promise<Contender> =>
    new Contender(await startServer(name), TRANSPORTS.protobuf, new Feed(templates, 1));
  const sidecar = await loadOn('sidecar');
  await sidecar.load(12);
  const first = sidecar.spans;
  await sidecar.load(4);
  const rate = (sidecar.spans - first) / 4 / 2;
  row('Closing edge to suspicion, p50 and p99', await probe(sidecar, rate));
  const last = `probe-${String(PROBES - 1).padStart(SERIAL.length, '0')}`;
  const { total } = JSON.parse(
    await sidecar.server.read(`/v1/detections?status=suspected&workflow_id=${last}`),
  );
  if (total !== 1) throw new Error('the last closing edge raised no suspicion');
  await sidecar.stop();

  const collector = await loadOn('stateful');
  await collector.load(2, rate);
  row("The stateful Collector's answers", await probe(collector, rate));
  await collector.stop();
}

export async function footprint(): Promise<void> {
  const row = table('Footprint                             ', 'Figure');
  for (const measure of [idle, liveWorkflows, suspicion]) await measure(row);
}
