// The one source of the configuration's types, its defaults and config.example.yaml.
import * as z from 'zod';
import { DETECTION_TYPES, SEVERITIES } from '../detect/finding.ts';
import { ATTRIBUTE_NAMES } from '../dialects/registry.ts';
import { auth } from './auth.ts';
import { type ExporterConfig, exporter } from './exporter.ts';
import { checkListeners } from './listeners.ts';
import { resolver } from './resolvers.ts';
import { listenerTls } from './tls.ts';
import * as value from './values.ts';

const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape).prefault({} as z.input<z.ZodObject<Shape, z.core.$strict>>);

const listening = (endpoint: string) => ({
  tls: listenerTls.optional().meta({
    description: 'Turns TLS on. With client_ca_file, callers must show a certificate too.',
    example: { cert_file: 'tls.crt', key_file: 'tls.key', client_ca_file: 'ca.crt' },
  }),
  // Last, since the formatter drops the example file's blank line after a nested comment.
  endpoint: value.listenAddress.prefault(endpoint),
});

const rule = z
  .strictObject({
    match: z.strictObject({
      type: z.enum(DETECTION_TYPES).optional(),
      agents: z.array(value.exactText).optional(),
      tool: value.exactText.optional(),
      service: value.exactText.optional(),
      environment: value.exactText.optional(),
      laps: value.count(1e9).optional(),
    }),
    severity: z.enum(['ignore', ...SEVERITIES]).optional(),
    resolvers: z.array(resolver).optional(),
  })
  .refine(({ severity, resolvers }) => severity ?? resolvers, 'needs a severity, resolvers or both');

const detectors = section({
  workers: value
    .countOrAuto(64)
    .prefault('auto')
    .describe('Detector threads. auto is one less than the cores, from 1 to 4.'),
  grace: value
    .duration('0s')
    .prefault('10s')
    .describe(
      'How long a finding must stand before it is confirmed. Keep it above the longest delay of a span.',
    ),
  deadlock: section({
    scan_interval: value
      .duration('10ms')
      .prefault('5s')
      .describe('How often changed workflows are scanned whole.'),
    settle: value
      .duration('0s', '1h')
      .prefault('500ms')
      .describe("A cycle's age when its clients are asked to prove it; a tenth of this within one process."),
    wait_tools: z
      .array(z.strictObject({ tool: value.text, argument: value.text }))
      .prefault([])
      .meta({
        description: 'Tools that block until another agent answers, and the argument that names it.',
        example: [{ tool: 'wait_for_agent', argument: 'agent' }],
      }),
  }),
  livelock: section({
    min_repeats: value.count(1000).prefault(3).describe('A step must be seen more often than this.'),
    window: value.count(5000).prefault(50).describe("How many of a workflow's latest steps are compared."),
  }).refine(({ min_repeats, window }) => window > min_repeats, {
    path: ['window'],
    error: 'must be greater than min_repeats, or no loop could fit in it',
  }),
  coordination_deadlock: section({
    min_laps: value.count(1e6).prefault(1).describe('Laps before a handoff cycle is reported.'),
  }),
  stall: section({
    after: value
      .duration('1ms')
      .prefault('10m')
      .describe('After this much silence, unfinished work is a stall and a loop is over.'),
  }),
});

const shape = z.strictObject({
  receivers: section({
    otlp: section({
      protocols: section({
        grpc: section(listening('127.0.0.1:4317')).describe('OTLP/gRPC.'),
        http: section(listening('127.0.0.1:4318')).describe('OTLP/HTTP, in protobuf or JSON.'),
      }),
    }),
  }),
  admin: section({
    ...listening('127.0.0.1:8090'),
    external_url: value.baseUrl.optional().meta({
      description: 'Where people reach the web page, for links. By default, the endpoint.',
      example: 'https://tangle.example.com',
    }),
    trace_url: value.traceUrl.optional().meta({
      description: "A trace's page in your backend.",
      example: 'https://jaeger.example.com/trace/{trace_id}',
    }),
    allowed_hosts: z
      .array(value.hostName)
      .prefault([])
      .describe('With no token and no TLS, the names besides localhost under which a browser may use it.'),
  }).describe('The web page, the REST API, /metrics and health checks.'),
  auth: auth.optional().meta({
    description:
      'Bearer tokens for senders and operators, or token_file and admin_token_file. See docs/access.md.',
    example: { token: '${env:TANGLE_TOKEN}', admin_token: '${env:TANGLE_ADMIN_TOKEN}' },
  }),
  storage: section({
    directory: value.text
      .prefault('./tangle-data')
      .describe('Detections, open waits and undelivered webhooks. One process uses it at a time.'),
    max_age: value.duration('1s').prefault('30d').describe('How long detections are kept.'),
    max_size: value
      .size('16MiB', '1024GiB')
      .prefault('1GiB')
      .describe('Beyond this, the oldest detections go early.'),
  }),
  limits: section({
    memory: value
      .size('16MiB', '64GiB')
      .prefault('512MiB')
      .describe('The resident memory of the whole process.'),
    request: value
      .size('1KiB', '1GiB')
      .prefault('64MiB')
      .describe('The largest request, after decompression.'),
    workflow_idle: value
      .duration('1ms')
      .prefault('1h')
      .describe('A workflow is forgotten after this much silence.'),
  }),
  detectors,
  attributes: z
    .record(
      z.string().min(1),
      z.string().refine((name) => ATTRIBUTE_NAMES.has(name), {
        error: 'expected an attribute that we read, such as gen_ai.agent.name; see docs/stacks.md',
      }),
    )
    .prefault({})
    .meta({
      description: 'For in-house spans: your name for an attribute, and ours.',
      example: { 'acme.agent': 'gen_ai.agent.name', 'acme.reply': 'gen_ai.output.messages' },
    }),
  rules: z
    .array(rule)
    .prefault([])
    .meta({
      description:
        'The first rule that matches sets a severity (ignore, info, warning or critical), resolvers, or both.',
      example: [
        { match: { type: 'livelock', agents: ['poller'] }, severity: 'ignore' },
        {
          match: { type: 'coordination_deadlock', environment: 'production', laps: 10 },
          severity: 'warning',
        },
        { match: { type: 'deadlock' }, resolvers: [{ type: 'cancel_youngest' }] },
      ],
    }),
  exporters: z
    .strictObject({ otlp: exporter.optional() })
    .optional()
    .meta({
      description:
        'Where detection spans go, over http/protobuf or grpc. With forward, all that we receive goes there too.',
      example: {
        otlp: {
          endpoint: 'http://127.0.0.1:14318',
          protocol: 'http/protobuf',
          forward: true,
          compression: 'none',
          headers: { 'x-api-key': '${env:BACKEND_KEY}' },
        },
      },
    }),
  resolvers: z
    .array(resolver)
    .prefault([{ type: 'alert' }])
    .meta({
      description:
        'Tried in order for each detection at warning or above, until one succeeds. See docs/actions.md.',
      example: [
        { type: 'tiebreaker' },
        { type: 'escalate', url: 'https://example.com/hook', secret: '${env:WEBHOOK_SECRET}' },
      ],
    }),
  log: section({ level: z.enum(['debug', 'info', 'warn', 'error', 'silent']).prefault('info') }),
});

export type Config = z.output<typeof shape>;
export type Rule = Config['rules'][number];
export type { ExporterConfig };

export const configSchema = shape.superRefine(checkListeners, { when: ({ issues }) => issues.length === 0 });
