import { readFileSync } from 'node:fs';
import { AxeBuilder } from '@axe-core/playwright';
import { expect, test } from 'vitest';
import { EXTRAS, STORIES } from '../../src/cli/demo/scenarios.ts';
import { requestOf } from '../../src/cli/demo/spans.ts';
import { parseConfig } from '../../src/config/load.ts';
import { AgentRun } from '../support/agent-run.ts';
import { useBrowser } from '../support/browser.ts';
import { AWKWARD_NAMES, ringOf } from '../support/names.ts';
import { DEADLOCK, rounds, script } from '../support/otlp.ts';
import { JSON_TYPE, launch } from '../support/sidecar.ts';

const open = useBrowser();
const LONG_NAME = 'W'.repeat(256);
const hashOf = ({ url }) => new URL(url).hash;
const copiedRules = async (page) =>
  parseConfig(`rules:\n${await page.evaluate(() => navigator.clipboard.readText())}`).rules;

async function withEvents(events, config) {
  const sidecar = await launch(config);
  await sidecar.rest('/v1/events/batch', { events });
  // A long cycle is found by one tick, and confirmed by the next.
  for (const _ of ['found', 'confirmed']) await sidecar.wait();
  return sidecar;
}

async function withDemo(config) {
  const sidecar = await launch(config);
  for (const scenario of [...STORIES, ...EXTRAS])
    await sidecar.post('/v1/traces', JSON.stringify(requestOf(scenario)), JSON_TYPE);
  await sidecar.wait();
  return sidecar;
}

test('it shows where to send, then what it sees and where it is blind, then what is stuck', async () => {
  const sidecar = await launch();
  const page = await open(sidecar);
  await expect.poll(page.textsOf('h1')).toEqual(['Waiting for the first span']);
  await page.getByText(`OTEL_EXPORTER_OTLP_ENDPOINT=http://${sidecar.addresses.http}`).waitFor();

  await sidecar.send(new AgentRun().times(4, (run) => run.say(undefined)).spans, { 'service.name': 'shop' });
  await page.refresh();
  await expect
    .poll(page.textsOf('tbody td'))
    .toEqual(['shop', 'OpenTelemetry GenAI', 'No content', 'just now']);
  expect(await page.role('region', 'Blind spots').textContent()).toContain('content capture');

  await sidecar.send(script(DEADLOCK));
  await sidecar.wait();
  await page.refresh();
  await expect.poll(page.textsOf('h1, .cover')).toEqual(['1 failure needs attention', 'Deadlock a, b']);
});

test('a keyboard leads from the list, through a filter and a group, to a livelock and its rule', async () => {
  const page = await open(
    await withDemo({ admin: { endpoint: '127.0.0.1:0', trace_url: 'https://traces.example/{trace_id}' } }),
  );
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
      expect(presses).toBeLessThan(20);
      await page.keyboard.press('Tab');
    }
  };
  const press = async (role, name) => {
    await tabTo(page.role(role, name));
    await page.keyboard.press('Enter');
  };
  await tabTo(page.role('searchbox', 'Search'));
  await page.keyboard.type('docs');
  await expect.poll(page.textsOf('.cover')).toEqual(['Livelock reviewer, writer']);
  expect(new URL(page.url()).hash).toBe('#/?search=docs');
  await press('link', 'Livelock reviewer');
  await expect.poll(page.focused).toBe('Livelocks in docs-bot');
  await press('link', 'release-note');
  await expect.poll(page.focused).toBe('Livelock in docs-bot');

  await expect.poll(page.textsOf('.node.stuck text')).toEqual(['writer', 'reviewer']);
  expect(await page.textsOf('.timeline strong')()).toEqual(['planner', 'researcher', 'writer', 'reviewer']);
  expect(await page.textsOf('.block strong')()).toEqual(['writer', 'reviewer']);
  expect(await page.locator('.block p').textContent()).toContain('12 times');
  expect(await page.role('link', 'Open the trace').getAttribute('href')).toMatch(
    /^https:\/\/traces.example\/\w{32}$/,
  );
  await press('button', 'Copy the rule');
  await page.role('button', 'Copied').waitFor();
  expect(await copiedRules(page)).toEqual([
    {
      match: { type: 'livelock', agents: ['writer', 'reviewer'], service: 'docs-bot', environment: 'demo' },
      severity: 'ignore',
    },
  ]);
});

test('Back undoes a filter, and then all that was typed', async () => {
  const page = await open(await withEvents(['alpha', 'beta'].flatMap((name) => ringOf([name], name))));
  await page.role('searchbox', 'Search').pressSequentially('alpha');
  await page.role('combobox', 'Status').selectOption('resolved');
  await page.getByText('No failures match.').waitFor();
  await page.goBack();
  await expect.poll(page.textsOf('.cover')).toEqual(['Deadlock alpha']);
  await page.goBack();
  await expect.poll(page.textsOf('.cover')).toHaveLength(2);
  expect(await page.role('searchbox', 'Search').inputValue()).toBe('');
});

test('markup in names stays text, and long names fit a narrow screen', async () => {
  const [markup] = AWKWARD_NAMES;
  const names = [...AWKWARD_NAMES, LONG_NAME];
  const sidecar = await withEvents(ringOf(names, markup).map((event) => ({ ...event, resource: markup })));
  await sidecar.send(script(DEADLOCK), { 'service.name': markup, 'deployment.environment.name': LONG_NAME });
  await sidecar.wait();
  const detection = (await sidecar.detections()).at(-1);
  const page = await open(sidecar, '', { viewport: { width: 340, height: 700 } });
  const views = {
    '#/': '.place',
    '#/sources': '.service',
    [`#/groups/${detection.group_id}`]: '.split .cover',
    [hashOf(detection)]: '.node',
  };
  for (const [hash, selector] of Object.entries(views)) {
    await page.show(hash, selector);
    expect(await page.locator('main').textContent()).toContain(markup);
    expect(await page.locator('main :is(img, script)').count()).toBe(0);
    expect([hash, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([hash, 340]);
  }
  expect(await page.textsOf('.node title')()).toEqual(names);
  // As over plain HTTP beyond loopback, where the clipboard is reached in another way.
  await page.evaluate(() => Object.defineProperty(window, 'isSecureContext', { value: false }));
  await page.role('button', 'Copy the rule').click();
  const [{ match }] = await copiedRules(page);
  expect(match.agents).toEqual(names);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.role('button', 'Save DOT').click(),
  ]);
  const served = await sidecar.admin(`/v1/detections/${detection.id}/graph?format=dot`);
  expect(readFileSync(await download.path(), 'utf8')).toBe(await served.text());
});

test('10,000 detections are paged and searched, and a cycle of 100,000 agents is drawn in part', async () => {
  const alike = rounds(5000, (at) => ringOf(['a', 'b'], `alike-${at}`));
  const distinct = rounds(4999, (at) => ringOf([`agent-${at}`], `distinct-${at}`));
  const sidecar = await withEvents([...alike, ...distinct], { limits: { memory: '2GiB' } });
  await sidecar.rest('/v1/events/batch', {
    events: ringOf(
      rounds(100_000, (at) => `n${at}`),
      'huge',
    ),
  });
  await expect
    .poll(() => sidecar.wait().then(() => sidecar.get('/v1/overview')))
    .toMatchObject({ open: { critical: 10_000 } });

  const page = await open(sidecar, '#/?sort=count');
  await expect
    .poll(page.textsOf('h1, .pager span'))
    .toEqual(['10,000 failures need attention', 'Page 1 of 201']);
  expect(await page.locator('tbody tr').count()).toBe(25);
  await page.role('link', 'Deadlock a, b').click();
  await page.getByText('Page 1 of 200').waitFor();
  await page.role('button', 'Next').click();
  await page.getByText('Page 2 of 200').waitFor();
  await page.goBack();
  await page.getByText('Page 1 of 200').waitFor();
  await page.goBack();
  await page.role('searchbox', 'Search').fill('n99999');
  await expect.poll(page.textsOf('.cover')).toEqual([expect.stringContaining('and 99,994 more')]);
  await page.locator('.cover').click();
  await expect.poll(page.textsOf('.node.others text')).toEqual(['99,993 more']);
  expect(await page.locator('main *').count()).toBeLessThan(500);
});

test('a refresh keeps the focus and the selection, and a hidden tab asks for nothing', async () => {
  const sidecar = await withEvents(['a', 'b', 'c'].flatMap((name) => ringOf([name], name)));
  const page = await open(sidecar, '#/?sort=count');
  await expect.poll(page.textsOf('.cover')).toHaveLength(3);
  const before = await page.textsOf('.cover')();
  const last = page.locator('.cover').last();
  await last.focus();
  await last.evaluate((link) => getSelection().selectAllChildren(link));
  await sidecar.rest('/v1/events/batch', {
    events: [...ringOf([before[2].at(-1)], 'again'), ...ringOf(['d'], 'd')],
  });
  await sidecar.wait();
  await page.refresh();
  await expect.poll(page.textsOf('.cover')).toEqual(['Deadlock d', ...before]);
  expect([await page.focused(), await page.evaluate(() => String(getSelection()))]).toEqual([
    before[2],
    before[2],
  ]);

  await page.evaluate(() => {
    Object.defineProperty(document, 'visibilityState', { value: 'hidden' });
    const { fetch } = window;
    window.fetches = 0;
    window.fetch = (...parts) => ++window.fetches && fetch(...parts);
  });
  await page.refresh();
  expect(await page.evaluate(() => window.fetches)).toBe(0);
});

test.each(['light', 'dark'])(
  'the main views keep the rules of accessibility in the %s theme',
  async (colorScheme) => {
    const sidecar = await withDemo();
    await sidecar.send(new AgentRun().times(4, (run) => run.say(undefined)).spans, {
      'service.name': 'shop',
    });
    const [detection] = await sidecar.detections('workflow_id=release-note');
    const page = await open(sidecar, '', { colorScheme });
    const views = {
      '#/': '.over',
      [hashOf(detection)]: '.node',
      [`#/groups/${detection.group_id}`]: '.split .over',
      '#/sources': '.ways',
    };
    for (const [hash, selector] of Object.entries(views)) {
      await page.goto(new URL(hash, detection.url).href);
      await page.locator(selector).first().waitFor();
      const { violations } = await new AxeBuilder({ page })
        .options({ preload: false, resultTypes: ['violations'] })
        .setLegacyMode()
        .analyze();
      expect(violations.map(({ id, nodes }) => `${hash} ${id}: ${nodes[0].html}`)).toEqual([]);
    }
  },
);
