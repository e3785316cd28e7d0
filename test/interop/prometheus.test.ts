import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { DEADLOCK, script } from '../support/otlp.ts';
import { freeAddress, httpPeer } from '../support/peers.ts';
import { fileWith, inProject, newDirectory, start } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';
import { run } from './shipping/commands.ts';

const RULES = inProject('deploy/prometheus/alerts.yaml');
const UNIT_TESTS = inProject('deploy/prometheus/alerts.test.yaml');
const EXPECTING_FOUR = { record: 'tangle_expected_replicas', expr: 'vector(4)', labels: { job: 'pods' } };
const rules = parse(readFileSync(RULES, 'utf8')).groups.flatMap((group) => group.rules);
const dashboard = JSON.parse(readFileSync(inProject('deploy/grafana/dashboard.json'), 'utf8'));

/** It also scrapes a stranger, which has the metrics that every process has. */
async function startPrometheus(sidecars) {
  const address = await freeAddress();
  const stranger = await httpPeer(() => ({
    headers: { 'content-type': 'text/plain; version=0.0.4' },
    body: 'process_cpu_seconds_total 1\nprocess_resident_memory_bytes 1\nprocess_start_time_seconds 1\n',
  }));
  const targets = [...sidecars.map(({ addresses }) => addresses.admin), new URL(stranger.url).host];
  const config = {
    global: { scrape_interval: '250ms', evaluation_interval: '250ms' },
    rule_files: [RULES, fileWith(JSON.stringify({ groups: [{ name: 'fleet', rules: [EXPECTING_FOUR] }] }))],
    scrape_configs: [{ job_name: 'pods', static_configs: [{ targets }] }],
  };
  start('prometheus', [
    `--config.file=${fileWith(JSON.stringify(config))}`,
    `--storage.tsdb.path=${newDirectory()}`,
    `--web.listen-address=${address}`,
  ]);
  const api = async (path, parameters) => {
    const answer = await (
      await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`)
    ).json();
    if (answer.status !== 'success') throw new Error(answer.error);
    return answer.data;
  };
  const query = async (expression) => (await api('query', { query: expression })).result;
  const sampled = () => query('count_over_time(tangle_build_info[1m]) > 2');
  await expect.poll(sampled, { interval: 250, timeout: 50_000 }).toHaveLength(sidecars.length);
  return { api, query };
}

/** Each has a deadlock before Prometheus sees it. The first's is an hour old, and a rule lowers the second's to info. */
async function launchFleet() {
  const lowering = { rules: [{ match: { type: 'deadlock' }, severity: 'info' }] };
  const sidecars = await Promise.all(
    [{}, lowering, {}].map((config) => launch({ detectors: { workers: 1 }, ...config })),
  );
  for (const sidecar of sidecars) {
    await sidecar.send(script(DEADLOCK));
    await sidecar.wait();
  }
  return sidecars.with(0, await sidecars[0].restart({ downtime: 3_600_000 }));
}

const filledIn = (text, instance = '.+') =>
  text.replaceAll('$job', '.+').replaceAll('$instance', instance).replaceAll('$__rate_interval', '1m');

test('promtool finds no fault with the metrics', async () => {
  const input = await (await (await launch()).admin('/metrics')).text();
  expect(input).toContain('tangle_detections_total');
  expect(await run('promtool', ['check', 'metrics'], { input })).toBe('');
});

test("the rules pass promtool's unit tests, in which each of them fires", async () => {
  expect(await run('promtool', ['test', 'rules', UNIT_TESTS])).toContain('SUCCESS');
  const fired = new Set(readFileSync(UNIT_TESTS, 'utf8').match(/(?<=alertname=")\w+/g));
  expect(fired).toEqual(new Set(rules.map(({ alert }) => alert)));
});

test('in a real Prometheus, the rules find the first deadlock, and the dashboard shows the fleet', async () => {
  const sidecars = await launchFleet();
  const { api, query } = await startPrometheus(sidecars);
  const replicas = sidecars.map(({ addresses }) => addresses.admin);

  const labels = { instance: replicas[0], type: 'deadlock' };
  await expect
    .poll(async () =>
      (await api('alerts')).alerts.toSorted((a, b) => a.labels.alertname.localeCompare(b.labels.alertname)),
    )
    .toMatchObject([
      { state: 'firing', labels: { instance: replicas[2], alertname: 'TangleDetection' } },
      { state: 'pending', annotations: { summary: 'pods lacks 1 of its replicas' } },
      {
        state: 'firing',
        labels: { ...labels, alertname: 'TangleWorkflowStuck', severity: 'critical' },
        annotations: { summary: expect.stringContaining(`Unresolved deadlock on ${replicas[0]} for 1h`) },
      },
    ]);
  // A misspelt name or label would match nothing, and never fire.
  for (const selector of rules.flatMap(({ expr }) => expr.match(/\w+{.*?}/g)))
    expect(await query(selector), selector).not.toEqual([]);

  for (const { expr, legendFormat = '' } of dashboard.panels.flatMap(({ targets }) => targets)) {
    const series = await query(filledIn(expr));
    expect(series, expr).not.toEqual([]);
    for (const [, label] of legendFormat.matchAll(/{{(\w+)}}/g))
      expect(series[0].metric, expr).toHaveProperty(label);
    if (legendFormat === '{{instance}}')
      expect(series.map(({ metric }) => metric.instance).sort(), expr).toEqual(replicas.toSorted());
    expect(await query(filledIn(expr, 'no-such-replica')), expr).toEqual([]);
  }
  const stat = async (title) => {
    const [{ expr }] = dashboard.panels.find((panel) => panel.title === title).targets;
    return Number((await query(filledIn(expr)))[0].value[1]);
  };
  expect([await stat('Replicas'), await stat('Stuck now'), await stat('Storage failing')]).toEqual([3, 2, 0]);

  const choices = dashboard.templating.list
    .filter(({ type }) => type === 'query')
    .map(({ query: text }) => {
      const [, selector, label] = filledIn(text).match(/^label_values\((.*), (\w+)\)$/);
      return api(`label/${label}/values`, { 'match[]': selector });
    });
  expect(await Promise.all(choices)).toEqual([['pods'], replicas.toSorted()]);
});
