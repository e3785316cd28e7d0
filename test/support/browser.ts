import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];
/** Longer than the page ever rests. */
const REFRESH_MS = 31_000;

function findChromium() {
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((directory) =>
      ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(directory, name)),
    );
  const found = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (found === undefined) throw new Error('put chromium on the PATH, or its path into CHROMIUM');
  return found;
}

/**
 * One Chromium for a test file. Returns a function that opens a page, whose test fails on an uncaught error,
 * a breach of its policy, or a request outside its own address.
 */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findChromium(), args: OFFLINE });
  });
  afterAll(() => browser?.close());

  return async ({ addresses }, hash = '', { prefix = '', ...options } = {}) => {
    const base = `http://${addresses.admin}/${prefix}`;
    const context = await browser.newContext({
      permissions: ['clipboard-read', 'clipboard-write'],
      ...options,
    });
    const page = await context.newPage();
    const faults = [];
    const requests = [];
    page.on('pageerror', (error) => faults.push(error));
    const unanswered = new Set();
    page.on('request', (request) => requests.push(request.url()));
    page.on('request', (request) => unanswered.add(request));
    for (const event of ['response', 'requestfailed'])
      page.on(event, (each) => unanswered.delete(each.request?.() ?? each));
    await page.exposeFunction('noteFault', (fault) => faults.push(fault));
    await page.addInitScript(() =>
      addEventListener('securitypolicyviolation', (event) => noteFault(event.violatedDirective)),
    );
    onTestFinished(async () => {
      await context.close();
      expect([...faults, ...requests.filter((url) => !url.startsWith(base))]).toEqual([]);
    });
    await page.clock.install();
    await page.goto(base + hash);
    return Object.assign(page, {
      asked: requests,
      /** Moves the page's clock on to its next refresh. An answer that spanned the jump would pass for a slow one. */
      async refresh() {
        await expect.poll(() => unanswered.size).toBe(0);
        await page.clock.fastForward(REFRESH_MS);
      },
      async show(view, selector) {
        await page.goto(base + view);
        await page.locator(selector).first().waitFor();
      },
      role: (role, name) => page.getByRole(role, { name }),
      textsOf: (selector) => () => page.locator(selector).allTextContents(),
      focused: () => page.evaluate(() => document.activeElement.textContent),
    });
  };
}
