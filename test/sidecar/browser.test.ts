import { expect, test } from 'vitest';
import { JSON_TYPE, launch } from '../support/sidecar.ts';
import { onEveryListener, statusOf } from '../support/sockets.ts';

const CHROME = { 'user-agent': 'Mozilla/5.0 (KHTML, like Gecko) Chrome', 'accept-language': 'en' };
const NODE_FETCH = { 'user-agent': 'node', 'accept-language': '*', 'sec-fetch-mode': 'cors' };
const REFUSED = [403, 403, 403, 403, 403];
// 404 shows that an action was let in.
const SERVED = [200, 202, 404, 200, 200];

/** Of an export, an event, an action, a query and a scrape. A browser gives `origin` only when it posts. */
function answersTo({ addresses }, { origin, ...headers }) {
  const post = (port, path, body) =>
    statusOf(addresses[port], path, {
      body,
      headers: { ...JSON_TYPE, ...headers, ...(origin && { origin }) },
    });
  return Promise.all([
    post('http', '/v1/traces', '{}'),
    post('admin', '/v1/events', '{"type":"progress","workflow_id":"w"}'),
    post('admin', '/v1/detections/x/actions', '{"type":"alert"}'),
    statusOf(addresses.admin, '/v1/stats', { headers }),
    statusOf(addresses.admin, '/metrics', { headers }),
  ]);
}

const pageAt = (host, headers = CHROME) => ({ ...headers, host, origin: `http://${host}` });

test.each([
  ['a page on another site', { origin: 'https://page.example', 'sec-fetch-site': 'cross-site' }, REFUSED],
  ['a page on another port', { origin: 'http://127.0.0.1:3000', 'sec-fetch-site': 'same-site' }, REFUSED],
  ['a sandboxed page in an old browser', { origin: 'null' }, [403, 403, 403, 200, 200]],
  ['a page whose name now leads to us', pageAt('page.example:8090'), REFUSED],
  ['such a page in disguise', pageAt('page:8090', { 'user-agent': 'node', 'accept-language': '*' }), REFUSED],
  ['such a page with no languages', pageAt('page.local', { 'user-agent': CHROME['user-agent'] }), REFUSED],
  ['our own page', { ...pageAt('localhost:9000'), 'sec-fetch-site': 'same-origin' }, SERVED],
  ['our own page in an old browser', pageAt('[::1]:8090'), SERVED],
  ['a program in a container', { ...NODE_FETCH, host: 'host.docker.internal:8090' }, SERVED],
  ['a program that calls us by a short name', { host: 'tangle' }, SERVED],
  ['a program that calls us by a public name', { host: 'tangle.example' }, [200, 403, 403, 403, 200]],
])('on loopback, %s', async (_who, headers, statuses) => {
  expect(await answersTo(await launch(), headers)).toEqual(statuses);
});

// As in a container whose ports are published on loopback.
test('with auth: none, programs may use any name, and a browser only those that are listed', async () => {
  const open = onEveryListener({ endpoint: '0.0.0.0:0' });
  const sidecar = await launch({ ...open, auth: 'none' });
  expect(await answersTo(sidecar, { ...NODE_FETCH, host: 'tangle.example' })).toEqual(SERVED);
  expect(await answersTo(sidecar, pageAt('tangle.example'))).toEqual(REFUSED);
  sidecar.reload({ admin: { ...open.admin, allowed_hosts: ['Tangle.example'] } });
  expect(await answersTo(sidecar, pageAt('tangle.example'))).toEqual(SERVED.with(0, 403));
});

test('with a token, our own page may use the API under any name', async () => {
  const sidecar = await launch({ auth: { admin_token: 'op' } });
  const headers = { ...pageAt('tangle.example'), authorization: 'Bearer op' };
  expect(await answersTo(sidecar, headers)).toEqual([403, 202, 404, 200, 403]);
});

test('a link from another site may be followed, but not into a frame', async () => {
  const { addresses } = await launch();
  const into = (place) =>
    statusOf(addresses.admin, '/v1/stats', {
      headers: { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': place },
    });
  expect([await into('document'), await into('iframe')]).toEqual([200, 403]);
});
