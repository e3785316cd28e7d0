// The only module that knows prom-client.
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Channel } from '../channel/channel.ts';
import { DETECTION_TYPES, SEVERITIES } from '../detect/finding.ts';
import { type BlindSpots, REMEDIES } from '../detections/blind-spots.ts';
import { ATTEMPT_OUTCOMES, RESOLVER_TYPES } from '../detections/detection.ts';
import type { Sink } from '../detections/ledger.ts';
import type { MemoryPlan } from '../memory/plan.ts';
import { REFUSALS } from '../otlp/outcome.ts';
import { SIGNALS } from '../otlp/schema.ts';
import type { Pool } from '../pool/pool.ts';
import type { ROUTER_OVERFLOWS } from '../pool/router.ts';
import { Counter as ShardCounter } from '../shard/counters.ts';
import type { Archive } from '../sidecar/archive.ts';
import type { Filter } from '../storage/history.ts';
import type { Clock } from '../support/clock.ts';
import { VERSION } from '../support/version.ts';
import { DELIVERY_RESULTS } from './outbox.ts';

type Labels = Record<string, string>;

/** Every combination of the labels' values, so that each series exists from the start, at zero. */
function combinations(values: Record<string, readonly string[]>): Labels[] {
  return Object.entries(values).reduce<Labels[]>(
    (sets, [label, options]) => sets.flatMap((set) => options.map((option) => ({ ...set, [label]: option }))),
    [{}],
  );
}

interface Watched {
  pool: Pool;
  archive: Archive;
  blindSpots: BlindSpots;
  channel: Channel;
  plan: MemoryPlan;
  clock: Pick<Clock, 'wall'>;
}

export class Metrics {
  private readonly registry = new Registry();
  readonly contentType = this.registry.contentType;

  readonly requests = this.counter('tangle_requests_total', 'OTLP requests, by our answer.', {
    signal: SIGNALS,
    outcome: ['accepted', ...Object.keys(REFUSALS)],
  });
  readonly spansReceived = this.counter('tangle_spans_received_total', 'Spans taken in, of any kind.');
  readonly spansShed = this.counter('tangle_spans_shed_total', 'Spans forwarded unexamined, under overload.');
  readonly eventsRejected = this.counter('tangle_events_rejected_total', 'Malformed events and spans.');
  readonly shardRestarts = this.counter(
    'tangle_shard_restarts_total',
    'Detector threads replaced after a crash.',
  );
  readonly deliveries = this.counter(
    'tangle_deliveries_total',
    'Webhook calls and batches of detection spans.',
    {
      destination: ['otlp', 'webhook'],
      result: DELIVERY_RESULTS,
    },
  );
  readonly attempts = this.counter('tangle_resolver_attempts_total', 'Resolvers tried.', {
    resolver: RESOLVER_TYPES,
    outcome: ATTEMPT_OUTCOMES,
  });
  readonly turnedAway = this.counter(
    'tangle_turned_away_total',
    'Connections and bodies cut off at a limit.',
    {
      reason: ['connections', 'slow', 'memory'],
    },
  );
  readonly routerOverflows = { trace_aliases: 0, early_roots: 0, followed_traces: 0 } satisfies Record<
    (typeof ROUTER_OVERFLOWS)[number],
    number
  >;

  private readonly detections = this.counter('tangle_detections_total', 'Confirmed detections.', {
    type: DETECTION_TYPES,
    severity: SEVERITIES,
  });
  private readonly dropped = this.counter(
    'tangle_suspicions_dropped_total',
    'Suspicions disproved in time.',
    {
      type: DETECTION_TYPES,
    },
  );
  private readonly cycleDepth = new Histogram({
    name: 'tangle_cycle_depth',
    help: 'Agents in each confirmed detection.',
    buckets: [1, 2, 3, 4, 6, 8, 16, 64],
    registers: [this.registry],
  });

  readonly sink: Sink = {
    confirmed: ({ type, severity, agents }, before) => {
      this.detections.inc({ type, severity });
      if (before === undefined) this.cycleDepth.observe(agents.length);
    },
    dropped: ({ type }) => this.dropped.inc({ type }),
  };

  /** Adds the figures that are read from their owners at each scrape. */
  watch({ pool, archive, blindSpots, channel, plan, clock }: Watched): void {
    const { store } = archive;
    this.watchStorage(archive);
    this.watchIncidents(archive, clock);
    this.watchProcess();
    const counts = (counters: Record<string, number>): Record<string, number> =>
      Object.fromEntries(Object.entries(counters).map(([key, counter]) => [key, pool.count(counter)]));
    const active = (type: (typeof DETECTION_TYPES)[number]): number =>
      store.history.count({ type, status: 'confirmed' });

    this.read(Counter, 'tangle_events_total', 'Events applied.', 'type', () => counts(ShardCounter.events));
    this.read(Counter, 'tangle_events_duplicate_total', 'Events that had been seen before.', undefined, () =>
      pool.count(ShardCounter.duplicates),
    );
    this.read(Counter, 'tangle_workflows_forgotten_total', 'Workflows let go of.', 'reason', () =>
      counts(ShardCounter.forgotten),
    );
    this.read(Counter, 'tangle_evictions_total', 'Workflows forgotten for lack of memory.', 'reason', () =>
      counts(ShardCounter.evicted),
    );
    this.read(
      Counter,
      'tangle_refusals_total',
      'Requests that the detectors could not take.',
      'reason',
      () => pool.refusals,
    );
    this.read(
      Gauge,
      'tangle_memory_limit_bytes',
      'The bound on resident memory.',
      undefined,
      () => plan.ceiling,
    );
    this.read(Counter, 'tangle_overflows_total', 'Times that a bounded table was full.', 'table', () => ({
      ...counts(ShardCounter.overflows),
      ...this.routerOverflows,
      detections: store.evictedSuspicions,
      actions: channel.overflows,
    }));
    this.read(Gauge, 'tangle_active_workflows', 'Workflows that have not ended.', undefined, () =>
      pool.count(ShardCounter.activeWorkflows),
    );
    this.read(Gauge, 'tangle_active_detections', 'Confirmed detections that are not resolved.', 'type', () =>
      Object.fromEntries(DETECTION_TYPES.map((type) => [type, active(type)])),
    );
    this.read(
      Gauge,
      'tangle_queue_bytes',
      'Bytes waiting for detector threads.',
      undefined,
      () => pool.queuedBytes,
    );
    this.read(Gauge, 'tangle_blind_spots', 'Services whose agents cannot be fully seen.', 'reason', () => {
      const reasons = blindSpots.list().map(({ reason }) => reason);
      return Object.fromEntries(
        Object.keys(REMEDIES).map((key) => [key, reasons.filter((each) => each === key).length]),
      );
    });
    this.read(Gauge, 'tangle_client_streams', 'Open action streams.', undefined, () => channel.streamCount);
  }

  render(): Promise<string> {
    return this.registry.metrics();
  }

  /** The sum of a metric's series. */
  async total(name: string): Promise<number> {
    const metric = await this.registry.getSingleMetric(name)?.get();
    return (metric?.values ?? []).reduce((sum, { value }) => sum + value, 0);
  }

  /** What alert rules page on. It is read from the store, so unlike a counter it outlives a restart. */
  private watchIncidents({ store }: Archive, clock: Watched['clock']): void {
    const gauge = (name: string, help: string, measure: (incidents: Filter) => number): Gauge =>
      new Gauge({
        name,
        help,
        labelNames: ['type', 'severity'],
        registers: [this.registry],
        collect() {
          for (const type of DETECTION_TYPES) {
            for (const severity of SEVERITIES.filter((each) => each !== 'info'))
              this.set({ type, severity }, measure({ type, severity, status: 'confirmed' }));
          }
        },
      });
    gauge(
      'tangle_open_incidents',
      'Confirmed detections at warning or above that are not resolved.',
      (incidents) => store.history.count(incidents),
    );
    gauge(
      'tangle_oldest_incident_age_seconds',
      'Since the oldest open incident was confirmed, or 0.',
      (incidents) => {
        const since = store.earliest(incidents);
        return since === undefined ? 0 : Math.max(0, clock.wall() - Date.parse(since)) / 1000;
      },
    );
  }

  private watchProcess(): void {
    this.read(Gauge, 'tangle_build_info', 'Always 1.', 'version', () => ({ [VERSION]: 1 }));
    this.read(Gauge, 'process_resident_memory_bytes', 'Resident memory.', undefined, process.memoryUsage.rss);
    this.read(Counter, 'process_cpu_seconds_total', 'User and system time of all threads.', undefined, () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1e6;
    });
    const startedAt = performance.timeOrigin / 1000;
    this.read(Gauge, 'process_start_time_seconds', 'Start, since the epoch.', undefined, () => startedAt);
  }

  private watchStorage({ storage, retention, calls }: Archive): void {
    this.read(Gauge, 'tangle_storage_writable', '0 while writes fail.', undefined, () => +storage.isWritable);
    this.read(
      Gauge,
      'tangle_storage_bytes',
      'In use in the database.',
      undefined,
      () => retention.sizes.used,
    );
    this.read(
      Counter,
      'tangle_detections_deleted_total',
      'Deleted by retention.',
      'reason',
      () => retention.deleted,
    );
    this.read(Gauge, 'tangle_outbox_calls', 'Webhook calls that are owed.', undefined, () => calls.count);
  }

  private counter(name: string, help: string, labels: Record<string, readonly string[]> = {}): Counter {
    const counter = new Counter({ name, help, labelNames: Object.keys(labels), registers: [this.registry] });
    for (const set of combinations(labels)) counter.inc(set, 0);
    return counter;
  }

  private read(
    Kind: typeof Counter | typeof Gauge,
    name: string,
    help: string,
    label: string | undefined,
    current: () => number | Record<string, number>,
  ): void {
    const collect = (): void => {
      const values = current();
      metric.reset();
      if (typeof values === 'number') metric.inc(values);
      else for (const [key, value] of Object.entries(values)) metric.inc({ [label as string]: key }, value);
    };
    const metric = new Kind({
      name,
      help,
      labelNames: label ? [label] : [],
      registers: [this.registry],
      collect,
    });
  }
}
