import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { pino } from 'pino';
import { parseConfig } from '../../config/load.ts';
import type { Detection } from '../../detections/detection.ts';
import { type Sidecar, startSidecar } from '../../sidecar/sidecar.ts';
import { systemClock } from '../../support/clock.ts';
import { EXTRAS, type Scenario, STORIES } from './scenarios.ts';
import { requestOf } from './spans.ts';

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
    console.log(`Playing ${STORIES.length} workflows over OTLP/HTTP into a sidecar at ${addresses.http}.`);
    for (const scenario of STORIES) {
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
    if (process.stdin.isTTY && process.stdout.isTTY) await offerPage(addresses);
    else
      console.log(
        'Its page is then at http://localhost:8090/. In a terminal, this demo stays to show its own.',
      );
  } finally {
    await close();
  }
}

/** Keeps the sidecar up until the person has seen enough. */
async function offerPage({ http, admin }: Sidecar['addresses']): Promise<void> {
  for (const scenario of EXTRAS) await play(scenario, http);
  // At a terminal it takes Ctrl-C and Ctrl-D as keys, and closes.
  const keyboard = createInterface(process.stdin, process.stdout);
  const leave = (): void => keyboard.close();
  keyboard.on('line', leave);
  for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, leave);
  console.log(`\nSee these and a few more on the page: ${paint('bold', `http://${admin}/`)}`);
  console.log('Press Enter when you are done.');
  await once(keyboard, 'close');
  // Merely paused, it could keep the process alive.
  process.stdin.destroy();
}

async function play(scenario: Scenario, receiver: string): Promise<void> {
  const response = await fetch(`http://${receiver}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(requestOf(scenario)),
  });
  if (!response.ok) throw new Error(`the sidecar answered ${response.status}`);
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
