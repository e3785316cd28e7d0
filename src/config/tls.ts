// The keys have the Collector's names. https://pkg.go.dev/go.opentelemetry.io/collector/config/configtls
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import * as z from 'zod';
import { fileText } from './files.ts';

/** PEM text, under the names by which Node takes it. */
export interface Tls {
  cert?: string | undefined;
  key?: string | undefined;
  /** Whose certificates the other side may show. A listener that has these asks for one. */
  ca?: string[] | undefined;
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*(?:-----END CERTIFICATE-----)?/g;

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

// Node passes over what it cannot read among authorities, and would then trust nobody.
const certificates = fileText
  .transform((text): string[] => text.match(CERTIFICATE) ?? [])
  .pipe(
    z
      .array(z.string())
      .refine(
        (found) => found.length > 0 && found.every((pem) => succeeds(() => new X509Certificate(pem))),
        'must hold whole certificates in PEM form',
      ),
  );

const privateKey = fileText.pipe(
  z
    .string()
    .refine(
      (pem) => succeeds(() => createPrivateKey(pem)),
      'must hold a private key in PEM form, with no passphrase',
    ),
);

interface Files {
  cert_file?: string[] | undefined;
  key_file?: string | undefined;
}

function identityOf({ cert_file: chain, key_file: key }: Files, context: z.RefinementCtx): Tls {
  const refuse = (name: keyof Files, message: string): never => {
    context.addIssue({ code: 'custom', path: [name], message });
    return z.NEVER;
  };
  if (chain === undefined && key === undefined) return {};
  if (chain === undefined) return refuse('cert_file', 'is required with key_file');
  if (key === undefined) return refuse('key_file', 'is required with cert_file');
  if (!new X509Certificate(chain[0] as string).checkPrivateKey(createPrivateKey(key)))
    return refuse('key_file', 'is not the key of the first certificate in cert_file');
  const identity = { cert: chain.join('\n'), key };
  try {
    createSecureContext(identity);
    return identity;
  } catch (error) {
    return refuse('cert_file', `cannot be used for TLS (${(error as NodeJS.ErrnoException).code})`);
  }
}

export const listenerTls = z
  .strictObject({ cert_file: certificates, key_file: privateKey, client_ca_file: certificates.optional() })
  .transform((files, context): Tls => ({ ...identityOf(files, context), ca: files.client_ca_file }));

export const exporterTls = z
  .strictObject({
    ca_file: certificates.optional(),
    cert_file: certificates.optional(),
    key_file: privateKey.optional(),
  })
  .transform((files, context): Tls => ({ ...identityOf(files, context), ca: files.ca_file }));
