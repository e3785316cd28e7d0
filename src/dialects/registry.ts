import { attributeKey, type Selection } from '../otlp/rows.ts';
import type { Dialect } from './dialect.ts';
import { explicit } from './explicit.ts';
import { langGraphOpenInference } from './langgraph-openinference.ts';

/** A span goes to the first of these that claims it. */
export const DIALECTS: readonly Dialect[] = [explicit, langGraphOpenInference];

export const SERVICE = attributeKey('service.name');
export const ENVIRONMENT = attributeKey('deployment.environment.name');
export const OLDER_ENVIRONMENT = attributeKey('deployment.environment');

export const SELECTION: Selection = {
  markers: DIALECTS.flatMap(({ markers }) => markers),
  keys: [...DIALECTS.flatMap(({ keys }) => keys), SERVICE, ENVIRONMENT, OLDER_ENVIRONMENT],
};
