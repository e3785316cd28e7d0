import { createPrivateKey } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/config/load.ts';
import { fileWith } from '../support/processes.ts';
import { newCertificates } from '../support/sockets.ts';

function loadBeside(source, secret) {
  const file = fileWith(source);
  writeFileSync(join(dirname(file), 'secret'), secret);
  return loadConfig(file);
}

function errorOf(attempt) {
  try {
    attempt();
  } catch ({ message }) {
    return message;
  }
}

test.each(['hush', 'hush\n', '\ufeffhush\r\n', '\n  hush \r\r'])(
  'a secret is read from a file beside the configuration: %j',
  (secret) => {
    expect(loadBeside('auth: { token_file: secret }', secret).auth.token).toBe('hush');
    expect(loadBeside('auth: { admin_token_file: ./secret }', secret).auth.admin_token).toBe('hush');
    const source = 'resolvers: [{ type: escalate, url: "https://example.com/${file:secret}/x" }]';
    expect(loadBeside(source, secret).resolvers[0].url.pathname).toBe('/hush/x');
  },
);

test.each([
  ['{ token_file: secret }', '\n', 'auth.token_file: must hold the token alone'],
  ['{ token_file: secret }', 'hush\nhush', 'auth.token_file: must hold the token alone'],
  ['{ token_file: secret }', Buffer.from('\ufeffhush', 'utf16le'), 'auth.token_file: not UTF-8'],
  ['{ token_file: hush }', '', 'auth.token_file: cannot be read: no such file'],
  ['{ token: "${file:hush}" }', '', 'auth.token: its file: cannot be read: no such file'],
  ['{ token_file: secret, token: t }', 'hush', 'auth.token_file: set this or token, not both'],
  ['{ admin_token_file: secret, token: hush }', 'hush', 'auth.admin_token_file: must differ from token'],
])('a mistake with a token file is named, and nothing is quoted: %s %j', (auth, secret, expected) => {
  const message = errorOf(() => loadBeside(`auth: ${auth}`, secret));
  expect(message).toContain(`:1: ${expected}`);
  expect(message).not.toContain('hush');
});

test.each([
  'auth:\n  token: *hush',
  'auth:\n  token: !hush',
  'auth:\n  token: |hush',
  'auth:\n  token: "hush\\q"',
  'auth: { token:hush }',
  'auth: { hush }',
  'auth: { token: a,hush }',
  'auth: { token: {{hush}} }',
  'auth: { token: [hush] }',
  'auth: { "Bearer hush": "${" }',
  'auth: hush',
  'resolvers: [{ type: escalate, https://example.com/hush }]',
  'resolvers: [{ type: escalate, url: "https://u:hush@example.com", format: hush }]',
  'resolvers: [{ type: escalate, url: "http://x", headers: { x-key=hush } }]',
  'resolvers: [{ type: escalate, url: "http://x", headers: { x-key: a,hush } }]',
  'resolvers: [{ type: escalate, url: "http://x", headers: { "Bearer hush": x } }]',
  'admin: { tls: { cert_file: hush, key_file: hush } }',
])('a secret that is mistyped is not quoted: %j', (source) => {
  expect(errorOf(() => parseConfig(source))).toMatch(/^config(?!.*hush)/s);
});

test('certificates and keys are checked as they are read', async () => {
  const { ca, server, client } = await newCertificates();
  const locked = createPrivateKey(server.pem.key).export({
    type: 'pkcs8',
    format: 'pem',
    cipher: 'aes-128-cbc',
    passphrase: 'p',
  });
  const listening = (files) =>
    errorOf(() => parseConfig(JSON.stringify({ admin: { tls: { ...server.files, ...files } } })));
  const exporting = (endpoint, tls) =>
    errorOf(() => parseConfig(JSON.stringify({ exporters: { otlp: { endpoint, forward: true, tls } } })));
  const both = fileWith(
    `\ufeffBag Attributes\n${server.pem.key}${server.pem.cert}\n${ca}`.replaceAll('\n', '\r\n'),
  );
  expect([
    listening({ cert_file: both, key_file: both }),
    listening({ key_file: client.files.key_file }),
    listening({ key_file: fileWith(locked) }),
    listening({ key_file: undefined }),
    listening({ cert_file: server.files.key_file }),
    listening({ client_ca_file: fileWith(`${ca}\n${ca.slice(0, 200)}`) }),
    exporting('backend:4318', { cert_file: client.files.cert_file }),
    exporting('http://backend:4318', client.files),
  ]).toEqual([
    undefined,
    'config:1: admin.tls.key_file: is not the key of the first certificate in cert_file',
    'config:1: admin.tls.key_file: must hold a private key in PEM form, with no passphrase',
    expect.stringContaining('admin.tls.key_file: is required'),
    'config:1: admin.tls.cert_file: must hold whole certificates in PEM form',
    'config:1: admin.tls.client_ca_file: must hold whole certificates in PEM form',
    'config:1: exporters.otlp.tls.key_file: is required with cert_file',
    'config:1: exporters.otlp.tls: has no effect, since the endpoint is http://',
  ]);
});

test.each([
  ['127.0.0.1:443', undefined, 'http://127.0.0.1:443/'],
  ['127.0.0.1:14318', {}, 'https://127.0.0.1:14318/'],
  ['backend:14318', undefined, 'https://backend:14318/'],
])('the exporter reads %s with the tls %j as %s', (endpoint, tls, href) => {
  const { exporters } = parseConfig(
    JSON.stringify({ exporters: { otlp: { endpoint, forward: true, tls } } }),
  );
  expect(exporters.otlp.endpoint.href).toBe(href);
});
