// Certificates are made anew for each test, so that the repository holds no private key.
import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

async function issue(name, extensions, issuer) {
  const keys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const signer = issuer ?? { name, keys };
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${signer.name}`,
    notBefore: new Date(Date.now() - 60_000),
    publicKey: keys.publicKey,
    signingKey: signer.keys.privateKey,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      // Python insists on these two.
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(signer.keys.publicKey),
    ],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { name, keys, cert: certificate.toString('pem'), key };
}

/** An authority, and a server and a client that it vouches for, as PEM text and as files in `directory`. */
export async function certificatesIn(directory, hosts = ['localhost', '127.0.0.1']) {
  const authority = await issue(`authority ${crypto.randomUUID()}`, [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ]);
  const names = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }));
  const server = await issue('server', [new x509.SubjectAlternativeNameExtension(names)], authority);
  const client = await issue('client', [], authority);
  const saved = (name, text) => {
    writeFileSync(join(directory, name), text);
    return join(directory, name);
  };
  const ca_file = saved('ca.crt', authority.cert);
  const partyOf = ({ name, cert, key }) => ({
    pem: { ca: authority.cert, cert, key },
    files: { cert_file: saved(`${name}.crt`, cert), key_file: saved(`${name}.key`, key) },
  });
  return { ca: authority.cert, ca_file, server: partyOf(server), client: partyOf(client) };
}

// For tests in other languages.
if (import.meta.main) await certificatesIn(process.argv[2]);
