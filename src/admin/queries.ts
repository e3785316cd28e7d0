// What the routes take after the `?`.
import type { FastifyRequest } from 'fastify';
import * as z from 'zod';
import { DETECTION_TYPES, SEVERITIES } from '../detect/finding.ts';
import { STATUSES } from '../detections/detection.ts';
import { GROUP_SORTS } from '../storage/groups.ts';
import { parseOrRefuse } from './errors.ts';

const paging = {
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
};

export const groupsQuery = z.strictObject({
  type: z.enum(DETECTION_TYPES).optional(),
  severity: z.enum(SEVERITIES).optional(),
  service: z.string().optional(),
  environment: z.string().optional(),
  status: z.enum(['open', 'resolved']).optional(),
  search: z.string().optional(),
  sort: z.enum(GROUP_SORTS).default('last_seen'),
  ...paging,
});

export const detectionsQuery = z.strictObject({
  workflow_id: z.string().optional(),
  group_id: z.string().optional(),
  type: z.enum(DETECTION_TYPES).optional(),
  severity: z.enum(SEVERITIES).optional(),
  status: z.enum([...STATUSES, 'all']).default('confirmed'),
  ...paging,
});

export const graphQuery = z.object({ format: z.enum(['json', 'dot', 'mermaid']).default('json') });

/** Blank fields are left out, since a form sends those too. */
export const queryOf = <T>({ query }: FastifyRequest, schema: z.ZodType<T>): T =>
  parseOrRefuse(
    schema,
    Object.fromEntries(Object.entries(query as object).filter(([, value]) => value !== '')),
  );
