import { randomUUID } from 'node:crypto';
import { type SpanContext, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from '@opentelemetry/resources';
import { Actions, type Callbacks } from './actions.ts';
import type { Agent, Scope } from './agent.ts';
import { EventLog } from './events.ts';
import { OpenSpanProcessor } from './open-spans.ts';
import { Sender } from './sender.ts';
import { streamFromAll, streamFromOne } from './streams.ts';
import { type TlsFiles, tlsFor } from './tls.ts';
import { Workflows } from './workflow.ts';

/** Also the longest that closing, or the end of the process, waits for a sidecar that does not answer. */
const EXPORT_TIMEOUT_MS = 2000;

export interface MonitorOptions extends Callbacks {
  /** The OTLP/HTTP URL of the sidecar, or of a Collector in front of it. By default, port 4318 on loopback. */
  endpoint?: string;
  /** Behind a Collector, the sidecars' own OTLP/HTTP URL. Every address that its name resolves to is used. */
  actions?: string;
  /** The sidecar's `auth.token`. */
  token?: string;
  /** For an https:// endpoint: a private authority, and a client certificate. */
  tls?: TlsFiles;
  /** By default, from OTEL_SERVICE_NAME. */
  service?: string;
  /** Told once of each outage, and when a callback throws. By default, a process warning. */
  onError?: (error: Error) => void;
}

function urlOf(base: string, path: string): URL {
  const url = URL.parse(base);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new TypeError('endpoint and actions must be http:// or https:// URLs');
  url.pathname = url.pathname.replace(/(?:\/v1\/traces)?\/*$/, path);
  return url;
}

/** The exporter would add these from the environment, where they are most often a vendor's key. */
function blankedHeaders(): Record<string, string> {
  const { OTEL_EXPORTER_OTLP_HEADERS: all = '', OTEL_EXPORTER_OTLP_TRACES_HEADERS: traces = '' } =
    process.env;
  return Object.fromEntries(
    [...`${all},${traces}`.matchAll(/(?:^|,)\s*([\w.-]+)\s*=/g)].map(([, name]) => [name, '']),
  );
}

/** The parts behind a monitor, put together. */
export class Host {
  readonly workflows: Workflows;
  private readonly events: EventLog;
  private readonly sender: Sender;
  private readonly processors: OpenSpanProcessor[] = [];
  private readonly closeStreams: () => void;
  /** Deadlocked promises give Node nothing to wait for, and it would exit before the cancel came. */
  private readonly keepAlive = setInterval(() => {}, 2 ** 30).unref();
  private readonly isBehindCollector: boolean;
  private openScopes = 0;

  constructor(options: MonitorOptions) {
    const { endpoint = 'http://127.0.0.1:4318', actions, token, service } = options;
    this.isBehindCollector = actions !== undefined;
    const id = randomUUID();
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token.trim()}` } : {};
    const streamUrl = urlOf(actions ?? endpoint, '/v1/actions');
    streamUrl.searchParams.set('client', id);
    const eventsUrl = urlOf(endpoint, '/v1/traces');
    const streamTls = tlsFor(streamUrl, options.tls);
    const report = reporterOf(options);

    const exporter = new OTLPTraceExporter({
      url: eventsUrl.href,
      httpAgentOptions: { keepAlive: true, ...tlsFor(eventsUrl, options.tls) },
      headers: { ...blankedHeaders(), ...headers },
      timeoutMillis: EXPORT_TIMEOUT_MS,
    });
    const restate = (): void => this.restate();
    this.sender = new Sender(exporter, {
      onGap: restate,
      onResult: oncePerOutage('events are not getting through', report),
    });
    const own = resourceFromAttributes({
      'tangle.client.id': id,
      ...(service && { 'service.name': service }),
    });
    this.events = new EventLog(
      defaultResource()
        .merge(detectResources({ detectors: [envDetector] }))
        .merge(own),
      this.sender,
    );
    this.workflows = new Workflows(this.events);
    const applier = new Actions(this.workflows, options, (error) => report('an action failed', error));
    this.closeStreams = (this.isBehindCollector ? streamFromAll : streamFromOne)({
      url: streamUrl,
      headers,
      tls: streamTls,
      answer: (request) => applier.answer(request),
      onReconnect: restate,
      onResult: oncePerOutage('actions cannot be received', report),
    });
  }

  /** Its events will go under `span`, which brings the rest of that trace into its workflow. */
  agentOf(workflowId: string, name: string, span?: SpanContext): Agent {
    const agent = this.workflows.agentOf(workflowId, name);
    const around = span ?? trace.getActiveSpan()?.spanContext();
    if (around === undefined || !trace.isSpanContextValid(around)) return agent;
    agent.workflow.goUnder(around, this.isBehindCollector);
    for (const processor of this.processors) processor.adopt(around.spanId, workflowId);
    return agent;
  }

  /** As `Agent.enter`, and it keeps the process alive for a wait. */
  enter(agent: Agent, scope: Scope, targets: readonly string[], resource?: string): () => void {
    const leave = agent.enter(scope, targets, resource);
    if (targets.length > 0 && this.openScopes++ === 0) this.keepAlive.ref();
    return () => {
      leave();
      if (targets.length > 0 && --this.openScopes === 0) this.keepAlive.unref();
    };
  }

  spanProcessor(afterMs: number): OpenSpanProcessor {
    const processor = new OpenSpanProcessor(this.events, afterMs);
    this.processors.push(processor);
    return processor;
  }

  async close(): Promise<void> {
    clearInterval(this.keepAlive);
    await Promise.all([this.sender.shutdown(), ...this.processors.map((processor) => processor.shutdown())]);
    this.closeStreams();
  }

  private restate(): void {
    this.workflows.restate();
    for (const processor of this.processors) processor.restate();
  }
}

type Reporter = (what: string, cause: unknown) => void;

function reporterOf({
  onError = (error) => process.emitWarning(error.message, 'TangleWarning'),
}: MonitorOptions): Reporter {
  return (what, cause) => {
    const { message, code } = Object(cause);
    // Outside our own loops, so that one that throws cannot stop them.
    queueMicrotask(() =>
      onError(new Error(`tangle-sidecar: ${what}: ${message || code || cause}`, { cause })),
    );
  };
}

function oncePerOutage(what: string, report: Reporter): (error: Error | undefined) => void {
  let isDown = false;
  return (error) => {
    if (error && !isDown) report(what, error);
    isDown = error !== undefined;
  };
}
