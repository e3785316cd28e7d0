import { join } from 'node:path';
import { loadSync, type MessageTypeDefinition, type ServiceDefinition } from '@grpc/proto-loader';

export const SIGNALS = ['traces', 'metrics', 'logs'] as const;
export type Signal = (typeof SIGNALS)[number];

const SERVICES: Record<Signal, string> = {
  traces: 'TraceService',
  metrics: 'MetricsService',
  logs: 'LogsService',
};

export const REQUEST_MESSAGES: Record<Signal, string> = {
  traces: 'TraceRequest',
  metrics: 'MetricsRequest',
  logs: 'LogsRequest',
};

export interface FieldDescriptor {
  name: string;
  number: number;
  label: string;
  type: string;
  typeName: string;
}

const loaded = loadSync(['trace.proto', 'metrics.proto', 'logs.proto', 'failure.proto'], {
  includeDirs: [join(import.meta.dirname, '../../proto')],
  longs: Number,
});

const shortName = (name: string): string => name.slice(name.lastIndexOf('.') + 1);
const definitions = new Map(Object.entries(loaded).map(([name, value]) => [shortName(name), value]));

function definition<T>(name: string): T {
  const found = definitions.get(shortName(name));
  if (!found) throw new Error(`proto/ does not define ${name}`);
  return found as T;
}

export function fieldsOf(message: string): FieldDescriptor[] {
  return definition<{ type: { field: FieldDescriptor[] } }>(message).type.field;
}

export function valuesOf(enumeration: string): { name: string; number: number }[] {
  return definition<{ type: { value: { name: string; number: number }[] } }>(enumeration).type.value;
}

export function codecOf<T>(message: string): MessageTypeDefinition<T, T> {
  return definition(message);
}

/** The gRPC path of a signal's one method. */
export function exportPath(signal: Signal): string {
  const method = definition<ServiceDefinition>(SERVICES[signal]).Export;
  if (!method) throw new Error(`proto/ gives ${SERVICES[signal]} no Export method`);
  return method.path;
}
