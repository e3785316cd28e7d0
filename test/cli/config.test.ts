import { expect, test } from 'vitest';
import { exampleConfig } from '../../src/config/example.ts';
import { loadConfig, parseConfig } from '../../src/config/load.ts';
import { SECRET } from '../support/peers.ts';
import { fileWith, inProject } from '../support/processes.ts';

test('config.example.yaml is generated from the schema, and holds the defaults', async () => {
  await expect(exampleConfig()).toMatchFileSnapshot(inProject('config.example.yaml'));
  expect(parseConfig(exampleConfig())).toEqual(loadConfig(undefined));
});

test('its commented examples are valid', () => {
  const examples = exampleConfig()
    .match(/^# (?:\w+:| {2}.*)$/gm)
    .map((line) => line.slice(2));
  const environment = {
    TANGLE_TOKEN: 't',
    TANGLE_ADMIN_TOKEN: 'a',
    BACKEND_KEY: 'k',
    WEBHOOK_SECRET: SECRET,
  };
  expect(parseConfig(examples.join('\n'), 'examples', environment)).toMatchObject({
    auth: { token: 't' },
    rules: { length: 3 },
  });
});

test('the defaults listen on loopback only', () => {
  expect(parseConfig('')).toMatchObject({
    receivers: {
      otlp: {
        protocols: {
          grpc: { endpoint: { host: '127.0.0.1', port: 4317 } },
          http: { endpoint: { host: '127.0.0.1', port: 4318 } },
        },
      },
    },
    admin: { endpoint: { host: '127.0.0.1', port: 8090 } },
    limits: { memory: 512 * 2 ** 20, request: 64 * 2 ** 20, workflow_idle: 3_600_000 },
    detectors: { grace: 10_000 },
  });
});

test('environment variables fill in any value, and add no keys', () => {
  const source = `
    auth: { token: "\${env:TOKEN}$$" }
    detectors:
      workers: \${env:WORKERS}
      grace: \${env:EMPTY:-1m30s}
    exporters:
      otlp:
        endpoint: http://\${env:UNSET:-backend}:4318
        forward: \${env:FORWARD}`;
  const config = parseConfig(source, 'config', {
    TOKEN: '12, admin: x',
    WORKERS: '3',
    EMPTY: '',
    FORWARD: 'false',
  });
  expect(config).toMatchObject({
    auth: { token: '12, admin: x$' },
    detectors: { workers: 3, grace: 90_000 },
    exporters: { otlp: { endpoint: new URL('http://backend:4318'), forward: false } },
  });
});

test.each([
  ['admin:\n  endpont: x', 'config:2: admin.endpont: unknown key'],
  ['\ndetectors:\n  grace: 10', 'config:3: detectors.grace: expected a duration with a unit'],
  ['detectors:\n  workers: 0', 'config:2: detectors.workers: expected auto or a whole number'],
  [
    'detectors:\n  livelock: { window: 3 }',
    'config:2: detectors.livelock.window: must be greater than min_repeats',
  ],
  [
    'admin:\n  endpoint: localhost:4318',
    'config:2: admin.endpoint: receivers.otlp.protocols.http.endpoint has',
  ],
  ['limits: { memory: 1MiB }', 'config:1: limits.memory: must be between'],
  ['exporters:\n  otlp:\n    endpoint: http://backend', 'config:2: exporters.otlp.forward: is required'],
  [
    'exporters:\n  otlp: { endpoint: "http://localhost:4318", forward: true }',
    'config:2: exporters.otlp.endpoint: this is our own receiver',
  ],
  ['rules:\n  - match: {}\n    severity: loud', 'config:3: rules[0].severity: expected one of'],
  ['resolvers:\n  - type: alert\n  - type: page', 'config:3: resolvers[1].type: '],
  ['resolvers:\n  - type: escalate', 'config:2: resolvers[0].url: is required'],
  [
    'resolvers:\n  - { type: escalate, url: "http://x", format: teams }',
    'config:2: resolvers[0].format: expected standard, slack',
  ],
  [
    'resolvers:\n  - { type: escalate, url: "http://x", format: pagerduty }',
    'config:2: resolvers[0].routing_key: is required',
  ],
  ['rules:\n  - match: {}', 'config:2: rules[0]: needs a severity, resolvers or both'],
  [
    'rules:\n  - match: {}\n    resolvers: [{ type: cancel_all, timeout: 2h }]',
    'config:3: rules[0].resolvers[0].timeout: must be at most 1h',
  ],
  ['auth: { token: x, admin_token: x }', 'config:1: auth.admin_token: must differ from token'],
  ['auth: {}', 'config:1: auth: expected none, or a token'],
  [
    'auth: { admin_token: x }\nreceivers: { otlp: { protocols: { http: { endpoint: ":4318" } } } }',
    'beyond loopback, set auth.token',
  ],
  ['auth:\n  tokn: x', 'config:2: auth.tokn: unknown key'],
  ['auth:\n  token: ${env:UNSET}', 'config:2: auth.token: the environment variable UNSET is not set'],
  ['auth:\n  token: ${TOKEN}', 'config:2: auth.token: write ${env:NAME}'],
  ['auth:\n  token: ${env:UNSET:-}', 'config:2: auth.token: expected printable'],
  [
    'receivers: { otlp: { protocols: { http: { endpoint: "0.0.0.0:4318" } } } }',
    'http.endpoint: beyond loopback, set auth.token',
  ],
  ['admin: {}\nadmin: {}', 'config:2: not valid YAML: duplicate key'],
  ['admin:\n\tendpoint: x', 'config:2: not valid YAML: tab as indent'],
  ['- admin', 'config:1: the file: expected object'],
])('a mistake is named with its key and line: %j', (source, message) => {
  expect(() => parseConfig(source)).toThrow(message);
});

test('every mistake is listed, and no value is quoted', () => {
  const source = 'resolvers:\n  - type: escalate\n    url: ftp://hush\n    secret: hush';
  expect(() => parseConfig(source)).toThrow(/^config:3: (?!.*hush).*\nconfig:4: (?!.*hush).*$/);
});

test('a file as people save it is read, or its encoding is named', () => {
  const source = '\ufeff\r\n# Ours\rdetectors:\r\n\r\n  grace: 2S  \r\nrules:\r\n';
  expect(loadConfig(fileWith(source))).toEqual(parseConfig('detectors: { grace: 2s }'));
  expect(() => loadConfig(fileWith(Buffer.from(source, 'utf16le')))).toThrow('not UTF-8');
  expect(() => loadConfig('missing.yaml')).toThrow('no such file');
});
