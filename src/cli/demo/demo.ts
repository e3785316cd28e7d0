import { randomBytes } from 'node:crypto';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { pino } from 'pino';
import { parseConfig } from '../../config/load.ts';
import type { Detection } from '../../detections/detection.ts';
import { startSidecar } from '../../sidecar/sidecar.ts';
import { systemClock } from '../../support/clock.ts';
import { type Act, SCENARIOS, type Scenario } from './scenarios.ts';

// Free ports, so that it can run beside a real sidecar or Collector.
const CONFIG = `
receivers: { otlp: { protocols: { grpc: { endpoint: "127.0.0.1:0" }, http: { endpoint: "127.0.0.1:0" } } } }
admin: { endpoint: "127.0.0.1:0" }
detectors: { workers: 1, grace: 500ms }
`;
const POLL_MS = 50;
const COLOURS = { info: 'cyan', warning: 'yellow', critical: 'red' } as const;

const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;

export async function demo(): Promise<void> {
  const surroundings = {
    clock: systemClock,
    log: pino({ level: 'silent' }),
    firstRetryMs: 0,
    residentBytes: process.memoryUsage.rss,
  };
  using directory = mkdtempDisposableSync(join(tmpdir(), 'tangle-demo-'));
  const config = parseConfig(CONFIG);
  config.storage.directory = directory.path;
  const { addresses, close } = await startSidecar(config, surroundings);
  try {
    console.log(`Playing ${SCENARIOS.length} workflows over OTLP/HTTP into a sidecar at ${addresses.http}.`);
    for (const scenario of SCENARIOS) {
      console.log(`\n${paint('bold', scenario.workflow)}: ${scenario.story}`);
      await play(scenario, addresses.http);
      const detections = await verdicts(scenario.workflow, addresses.admin);
      if (detections.length === 0) console.log(`  ${paint('green', 'healthy')}: nothing to report.`);
      for (const { type, severity, summary } of detections) {
        console.log(`  ${paint(COLOURS[severity], `${type} (${severity})`)}: ${summary}`);
      }
    }
    console.log(
      '\nTo watch your own agents, run "tangle serve" and point their OTLP exporter at localhost:4318.',
    );
  } finally {
    await close();
  }
}

async function play({ workflow, acts }: Scenario, receiver: string): Promise<void> {
  const traceId = randomBytes(16).toString('hex');
  const start = Date.now() - acts.length;
  const spans = acts.map((act, at) => spanOf(workflow, traceId, act, start + at));
  const response = await fetch(`http://${receiver}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
  });
  if (!response.ok) throw new Error(`the sidecar answered ${response.status}`);
}

function spanOf(
  workflow: string,
  traceId: string,
  [agent, type, target, message]: Act,
  time: number,
): object {
  const values = {
    'workflow.id': workflow,
    'agent.id': agent,
    'event.type': type,
    'target.agent': target,
    'message.hash': message,
  };
  return {
    traceId,
    spanId: randomBytes(8).toString('hex'),
    name: type,
    startTimeUnixNano: `${time}000000`,
    endTimeUnixNano: `${time}000000`,
    attributes: Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([key, stringValue]) => ({ key: `tangle.${key}`, value: { stringValue } })),
  };
}

/** A suspicion is raised before its spans are acknowledged, so with none left the verdict is in. */
async function verdicts(workflow: string, admin: string): Promise<Detection[]> {
  for (;;) {
    const response = await fetch(`http://${admin}/v1/detections?status=all&workflow_id=${workflow}`);
    const { items } = (await response.json()) as { items: Detection[] };
    if (items.every(({ status }) => status !== 'suspected')) return items;
    await sleep(POLL_MS);
  }
}
