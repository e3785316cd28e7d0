import type { FastifyInstance } from 'fastify';
import type { Config } from '../config/schema.ts';
import type { Severity } from '../detect/finding.ts';
import type { BlindSpot, BlindSpots } from '../detections/blind-spots.ts';
import type { Rejection, Rejections } from '../detections/rejections.ts';
import type { SeenService, Sources } from '../detections/sources.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Metrics } from '../export/metrics.ts';
import { VERSION } from '../support/version.ts';

/** Unlike /v1/stats, it asks nothing of the shards, so it can be polled. */
export interface Overview {
  version: string;
  /** Confirmed detections. */
  open: Record<Severity, number>;
  /** Findings at `warning` or above that await confirmation. */
  suspected: number;
  resolved: number;
  spans_received: number;
  events_processed: number;
  active_workflows: number;
  blind_spot_count: number;
  /** Requests and events that were turned down for a fault of their sender's. */
  rejected: number;
}

export interface Receiver {
  /** The host:port that it listens on. */
  endpoint: string;
  tls: boolean;
  needs_token: boolean;
  needs_certificate: boolean;
}

export interface SourceListing {
  receivers: Record<'grpc' | 'http', Receiver>;
  services: SeenService[];
  blind_spots: BlindSpot[];
  rejections: Rejection[];
}

export interface OverviewRouteOptions {
  config: Config;
  /** Where they have come to listen. */
  receivers: Record<'grpc' | 'http', string>;
  /** A reload may change it. */
  isTokenNeeded: () => boolean;
  store: DetectionStore;
  sources: Sources;
  blindSpots: BlindSpots;
  rejections: Rejections;
  metrics: Metrics;
}

export function addOverviewRoutes(app: FastifyInstance, options: OverviewRouteOptions): void {
  const { config, receivers, store, sources, blindSpots, rejections, metrics } = options;
  const openAt = (severity: Severity): number => store.history.count({ status: 'confirmed', severity });
  const receiver = (protocol: 'grpc' | 'http'): Receiver => {
    const { tls } = config.receivers.otlp.protocols[protocol];
    return {
      endpoint: receivers[protocol],
      tls: tls !== undefined,
      needs_token: options.isTokenNeeded(),
      needs_certificate: tls?.ca !== undefined,
    };
  };

  app.get(
    '/v1/overview',
    async (): Promise<Overview> => ({
      version: VERSION,
      open: { critical: openAt('critical'), warning: openAt('warning'), info: openAt('info') },
      suspected: store.countSuspectedAlarms(),
      resolved: store.history.count({ status: 'resolved' }),
      spans_received: await metrics.total('tangle_spans_received_total'),
      events_processed: await metrics.total('tangle_events_total'),
      active_workflows: await metrics.total('tangle_active_workflows'),
      blind_spot_count: blindSpots.list().length,
      rejected: rejections.total,
    }),
  );

  app.get(
    '/v1/sources',
    (): SourceListing => ({
      receivers: { grpc: receiver('grpc'), http: receiver('http') },
      services: sources.list(),
      blind_spots: blindSpots.list(),
      rejections: rejections.list(),
    }),
  );
}
