import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { dereference, validate } from '@readme/openapi-parser';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, onTestFinished, test } from 'vitest';
import { DEADLOCK, rounds, script } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

const DAY = 86_400_000;
const EVENT = { type: 'send', workflow_id: 'rest', from_agent: 'a', to_agent: 'b', message_body: 'hello' };
const BODIES = { sendEvent: EVENT, sendEvents: { events: [EVENT, {}] }, act: { type: 'cancel_all' } };

const operationsOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      path,
      method: method.toUpperCase(),
      ...operation,
    })),
  );

/** So that a field which the description lacks is a failure too. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, part) =>
    part?.properties ? { ...part, additionalProperties: false } : part,
  );

test('the description is valid OpenAPI, and needs no token', async () => {
  const sidecar = await launch({ auth: { token: 'a-token-of-some-length' } });
  expect(await validate(await sidecar.get('/openapi.json'))).toMatchObject({ valid: true, warnings: [] });
});

test('it has every route of the API, and no other', async () => {
  const routes = [];
  const watch = ({ fastify }) => {
    routes.length = 0;
    fastify.addHook('onRoute', ({ method, url }) => void routes.push(`${method} ${url}`));
  };
  subscribe('fastify.initialization', watch);
  onTestFinished(() => unsubscribe('fastify.initialization', watch));
  const described = operationsOf(await (await launch()).get('/openapi.json'));
  const served = routes.filter((route) => /^(?:GET|POST) [^.]{2,}$/.test(route));
  expect(described.map(({ method, path }) => `${method} ${path.replace(/{\w+}/, '*')}`).sort()).toEqual(
    served.map((route) => route.replace(/:\w+/, '*')).sort(),
  );
});

test('real answers have the shapes that it gives', async () => {
  const sidecar = await launch({ detectors: { grace: 0 } });
  await sidecar.send(script(DEADLOCK, { workflow: 'forgotten' }));
  await sidecar.wait(DAY);
  await sidecar.send(
    script([...DEADLOCK, ...rounds(5, () => ['x send y same', 'x handoff y', 'y handoff x'])]),
  );
  const [{ id, group_id }] = await sidecar.detections('workflow_id=forgotten');
  const ajv = new Ajv2020({ validateFormats: false, allowUnionTypes: true });
  for (const { operationId, method, path, responses } of operationsOf(
    await dereference(await sidecar.get('/openapi.json')),
  )) {
    const url = path.replace('{workflow_id}', 'w').replace('{id}', path.includes('groups') ? group_id : id);
    const body = BODIES[operationId];
    const response = await (body ? sidecar.rest(url, body) : sidecar.admin(url, { method }));
    const [mediaType] = response.headers.get('content-type').split(';');
    const answer = await (mediaType === 'application/json' ? response.json() : response.text());
    ajv.validate(closed(responses[response.status].content[mediaType].schema), answer);
    expect(ajv.errors, operationId).toBeNull();
  }
});
