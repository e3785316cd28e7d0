import * as z from 'zod';
import { action } from '../action-routes.ts';
import { NOTATIONS } from '../diagram/notations.ts';
import { MAX_BATCH } from '../event-routes.ts';
import { detectionsQuery, graphQuery, groupsQuery } from '../queries.ts';
import { restEvent } from '../rest-event.ts';
import type { ANSWERS } from './answers.ts';

export interface Operation {
  route: `${'get' | 'post'} /${string}`;
  summary: string;
  query?: z.ZodObject;
  headers?: z.ZodObject;
  body?: z.ZodType;
  status?: number;
  answer?: keyof typeof ANSWERS;
  /** The media types of the text that it can answer with. */
  texts?: string[];
  needsNoToken?: true;
}

const sending = { status: 202, headers: z.object({ 'Idempotency-Key': z.string().optional() }) };
const drawing = { query: graphQuery, texts: Object.values(NOTATIONS).map(({ mediaType }) => mediaType) };

/** By their operation ids. */
export const OPERATIONS: Record<string, Operation> = {
  sendEvent: {
    route: 'post /v1/events',
    summary: 'Send an event',
    body: restEvent,
    answer: 'Receipt',
    ...sending,
  },
  sendEvents: {
    route: 'post /v1/events/batch',
    summary: 'Send events, of which the malformed are left out',
    body: z.object({ events: z.array(restEvent).max(MAX_BATCH) }),
    answer: 'BatchReceipt',
    ...sending,
  },
  listDetections: {
    route: 'get /v1/detections',
    summary: 'List detections, the newest first',
    query: detectionsQuery,
    answer: 'Detections',
  },
  getDetection: { route: 'get /v1/detections/{id}', summary: 'Read a detection', answer: 'Detection' },
  getDetectionGraph: {
    route: 'get /v1/detections/{id}/graph',
    summary: 'Draw what is stuck',
    answer: 'Diagram',
    ...drawing,
  },
  getProspects: {
    route: 'get /v1/detections/{id}/prospects',
    summary: 'Ask what could be done about a detection',
    answer: 'Prospects',
  },
  act: {
    route: 'post /v1/detections/{id}/actions',
    summary: 'Run one resolver on a confirmed detection',
    body: action,
    answer: 'Attempt',
  },
  dismiss: {
    route: 'post /v1/detections/{id}/dismiss',
    summary: 'Resolve a confirmed detection for good',
    answer: 'Detection',
  },
  listGroups: {
    route: 'get /v1/groups',
    summary: 'List failure groups',
    query: groupsQuery,
    answer: 'Groups',
  },
  getGroup: { route: 'get /v1/groups/{id}', summary: 'Read a failure group', answer: 'Group' },
  getWorkflowGraph: {
    route: 'get /v1/graph/{workflow_id}',
    summary: 'Draw who waits for whom in a workflow',
    answer: 'WorkflowGraph',
    ...drawing,
  },
  getOverview: {
    route: 'get /v1/overview',
    summary: 'Read the totals that are cheap to poll',
    answer: 'Overview',
  },
  getSources: {
    route: 'get /v1/sources',
    summary: 'List receivers, services, blind spots and rejected traffic',
    answer: 'Sources',
  },
  getStats: {
    route: 'get /v1/stats',
    summary: 'Read totals, with a count of agents and waits',
    answer: 'Stats',
  },
  getMetrics: {
    route: 'get /metrics',
    summary: 'Scrape Prometheus metrics',
    texts: ['text/plain'],
    needsNoToken: true,
  },
  getHealth: {
    route: 'get /healthz',
    summary: 'Check that it is alive',
    answer: 'Health',
    needsNoToken: true,
  },
  getReadiness: {
    route: 'get /readyz',
    summary: 'Check that it is not draining',
    answer: 'Health',
    needsNoToken: true,
  },
};
