import { attributeKey, type Selection } from '../otlp/rows.ts';
import { autoGen } from './autogen.ts';
import type { Dialect } from './dialect.ts';
import { explicit } from './explicit.ts';
import { genAi } from './gen-ai.ts';
import { genAiLogs } from './gen-ai-logs.ts';
import { langSmith } from './langsmith.ts';
import { mastra } from './mastra.ts';
import { openInference } from './openinference.ts';
import { openLlmetry } from './openllmetry.ts';
import { FAILURE_KEYS } from './steps/failure.ts';
import { vercelAi } from './vercel-ai.ts';

/** A span goes to the first of these that claims it. Most add to the GenAI conventions, so those come last. */
export const FRAMEWORKS: readonly Dialect[] = [
  genAiLogs,
  openInference,
  langSmith,
  openLlmetry,
  vercelAi,
  mastra,
  autoGen,
  genAi,
];

/** A set of dialects is a number, with these bits. */
export const EXPLICIT_BIT = 1 << FRAMEWORKS.length;
export const frameworkBit = (index: number): number => 1 << index;
export const dialectsIn = (bits: number): string[] =>
  [...FRAMEWORKS, explicit].filter((_, index) => bits & (1 << index)).map(({ name }) => name);

export const SERVICE = attributeKey('service.name');
export const ENVIRONMENT = attributeKey('deployment.environment.name');
export const OLDER_ENVIRONMENT = attributeKey('deployment.environment');
/** Any of these tells one process of a service from another. */
export const PROCESS_KEYS = ['service.instance.id', 'process.pid', 'k8s.pod.uid', 'container.id'].map(
  attributeKey,
);
/** These help, where a process id may be used again. */
export const PROCESS_DETAILS = [SERVICE, ...['host.name', 'process.creation.time'].map(attributeKey)];
/** On the resource. It stands for the list of replicas over which a routing tier spreads the workflows. */
export const REPLICAS = attributeKey('tangle.replicas');

export const SELECTION = {
  markers: explicit.markers,
  frameworkMarkers: FRAMEWORKS.flatMap(({ markers }) => markers),
  // Our own span may come back by way of a Collector, and must not pass for a stalled run's next step.
  ignored: [attributeKey('tangle.detection.id')],
  keys: [
    ...[explicit, ...FRAMEWORKS].flatMap(({ keys }) => keys),
    ...FAILURE_KEYS,
    ...PROCESS_KEYS,
    ...PROCESS_DETAILS,
    ENVIRONMENT,
    OLDER_ENVIRONMENT,
    REPLICAS,
  ],
} satisfies Selection;

/** What an in-house attribute can be mapped to. */
export const ATTRIBUTE_NAMES: ReadonlySet<string> = new Set(
  [...SELECTION.markers, ...SELECTION.frameworkMarkers, ...SELECTION.keys].map(({ name }) => name),
);
