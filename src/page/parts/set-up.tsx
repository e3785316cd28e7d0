import type { Receiver, SourceListing } from '../../admin/overview-routes.ts';
import { Card } from './card.tsx';
import { Snippet } from './copy.tsx';

/** One that listens on every interface is most likely reached under the name that reached this page. */
const urlOf = ({ endpoint, tls }: Receiver): string =>
  `${tls ? 'https' : 'http'}://${endpoint.replace(/^(?:0\.0\.0\.0|\[::\])(?=:)/, location.hostname)}`;

function environmentFor(receiver: Receiver): string {
  const variables = {
    ENDPOINT: urlOf(receiver),
    PROTOCOL: 'http/protobuf',
    ...(receiver.needs_token && { HEADERS: '"authorization=Bearer%20$TANGLE_TOKEN"' }),
    ...(receiver.needs_certificate && { CLIENT_CERTIFICATE: 'client.crt', CLIENT_KEY: 'client.key' }),
  };
  return Object.entries(variables)
    .map(([name, value]) => `export OTEL_EXPORTER_OTLP_${name}=${value}\n`)
    .join('');
}

function collectorFor(receiver: Receiver): string {
  return [
    'exporters:',
    '  otlp_grpc/tangle:',
    `    endpoint: "${urlOf(receiver)}"`,
    ...(receiver.tls ? [] : ['    tls: { insecure: true }']),
    ...(receiver.needs_certificate ? ['    tls: { cert_file: client.crt, key_file: client.key }'] : []),
    ...(receiver.needs_token ? ['    headers: { authorization: "Bearer ${env:TANGLE_TOKEN}" }'] : []),
    '',
  ].join('\n');
}

const clientFor = (receiver: Receiver): string =>
  `new TangleMonitor({ endpoint: '${urlOf(receiver)}'${receiver.needs_token ? ', token: process.env.TANGLE_TOKEN' : ''} });\n`;

export const SetUp = ({ receivers }: Pick<SourceListing, 'receivers'>) => (
  <Card title="Point an exporter here">
    <div class="ways">
      <div>
        <h3>From an application</h3>
        <p class="muted">Set these where your agents run, with their framework's tracing switched on.</p>
        <Snippet text={environmentFor(receivers.http)} what="the variables" />
      </div>
      <div>
        <h3>From a Collector</h3>
        <p class="muted">Add this exporter to a traces pipeline, ahead of any sampling.</p>
        <Snippet text={collectorFor(receivers.grpc)} what="the exporter" />
      </div>
      <div>
        <h3>From a client</h3>
        <p class="muted">
          The TypeScript and Python clients take options
          {receivers.http.needs_token && ', and ignore OTEL_EXPORTER_OTLP_HEADERS'}.
          {receivers.http.needs_certificate &&
            ' They need a certificate too: see docs/access.md in the package.'}
        </p>
        <Snippet text={clientFor(receivers.http)} what="the client's options" />
      </div>
    </div>
    <p class="aside">
      <strong>Leave content capture on, and keep each run in one trace.</strong> Loops are told from progress
      by what steps produce, of which only hashes are kept. The lines for each framework are in{' '}
      <code>docs/stacks.md</code> in the package.
    </p>
  </Card>
);
