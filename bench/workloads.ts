import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { inProject, TraceRequest } from './protocol.ts';
import { actsOf, eventSpans, type Fate, newTrace, SERIAL, type Span, webTrace } from './spans.ts';

export const COHORT = 100;
const AGENT_SHARE_OF_MIXED = 0.07;
const RECORDED_STACKS = ['agent-framework', 'crewai', 'google-adk', 'pydantic-ai'];

/** Workflows that run side by side, as a busy process would finish their spans. */
export interface Cohort {
  spans: Span[];
  fates: Fate[];
}

const range = (count: number): number[] => Array.from({ length: count }, (_, at) => at);
const fatesWith = (stuck: Record<number, Fate>): Fate[] => range(COHORT).map((at) => stuck[at] ?? 'healthy');

/** Spreads each list evenly over the whole, keeping its order. */
function interleaved(lists: Span[][]): Span[] {
  return lists
    .flatMap((spans) => spans.map((span, at) => ({ span, place: (at + Math.random()) / spans.length })))
    .sort((a, b) => a.place - b.place)
    .map(({ span }) => span);
}

function explicit(fates: Fate[]): Cohort {
  return {
    fates,
    spans: interleaved(fates.map((fate, at) => eventSpans(`run-${SERIAL}-${at}`, actsOf(fate)))),
  };
}

const events = (): Cohort => explicit(fatesWith({ 7: 'deadlock', 13: 'livelock' }));

function mixed(): Cohort {
  const { fates, spans } = events();
  const ordinary: Span[] = [];
  while (ordinary.length < spans.length * (1 / AGENT_SHARE_OF_MIXED - 1)) ordinary.push(...webTrace());
  return { fates, spans: interleaved([spans, ordinary]) };
}

function copiesOf(runOf: (fate: Fate, at: number) => Span[]): Cohort {
  const fates = fatesWith({ 13: 'livelock' });
  const copies = fates.map((fate, at) => {
    const traceId = newTrace();
    return runOf(fate, at).map((span) => ({ ...span, traceId }));
  });
  return { fates, spans: interleaved(copies) };
}

async function langGraph(): Promise<Cohort> {
  const { recordRuns } = await import('./langgraph-runs.ts');
  const { healthy, stuck } = await recordRuns();
  return copiesOf((fate) => (fate === 'healthy' ? healthy : stuck));
}

function recorded(stack: string, scenario: string): Span[] {
  const request = TraceRequest.decode(
    gunzipSync(readFileSync(inProject(`test/captures/${stack}/${scenario}/traces.pb.gz`))),
  );
  const { resourceSpans } = TraceRequest.toObject(request, { longs: String, bytes: String }) as {
    resourceSpans: { scopeSpans: { spans: Span[] }[] }[];
  };
  const inHex = (id = ''): string => Buffer.from(id, 'base64').toString('hex');
  return resourceSpans
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
    .map((span) => ({ ...span, spanId: inHex(span.spanId), parentSpanId: inHex(span.parentSpanId) }));
}

const frameworks = (): Cohort =>
  copiesOf((fate, at) =>
    recorded(
      RECORDED_STACKS[at % RECORDED_STACKS.length] as string,
      fate === 'healthy' ? 'review_progress' : 'review_loop',
    ),
  );

const storm = (): Cohort => explicit(range(COHORT).map((at) => (at % 2 === 0 ? 'deadlock' : 'livelock')));

export const WORKLOADS = { events, mixed, langgraph: langGraph, frameworks, storm };
export type Workload = keyof typeof WORKLOADS;

/** The last is shorter than the rest. */
export const batchesOf = (spans: Span[], size: number): Span[][] => [
  ...Map.groupBy(spans, (_, at) => Math.floor(at / size)).values(),
];
