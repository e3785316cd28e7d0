// The kinds of value that a configuration holds. Each also reads the text that an environment variable gives.
import * as z from 'zod';
import { parseAddress } from '../support/address.ts';

const DURATION_UNITS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const SIZE_UNITS = { b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 };
const MIN_SECRET_BYTES = 8;

function parsed<T>(expected: string, parse: (text: string) => T | undefined) {
  return z
    .union([z.string(), z.number(), z.boolean()], { error: `expected ${expected}` })
    .transform((input, context) => {
      const value = parse(String(input).trim());
      if (value !== undefined) return value;
      context.addIssue(`expected ${expected}`);
      return z.NEVER;
    });
}

/** Adds up terms such as `1h30m`. */
function quantity(text: string, units: Record<string, number>): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  const rest = text.toLowerCase().replace(/(\d+(?:\.\d+)?) ?([a-z]+) ?/g, (_, amount, unit) => {
    total += Number(amount) * (units[unit] ?? Number.NaN);
    return '';
  });
  return text !== '' && rest === '' && Number.isFinite(total) ? Math.round(total) : undefined;
}

/** In milliseconds. */
export function duration(least: string, most?: string) {
  const toMs = (text: string): number | undefined => quantity(text, DURATION_UNITS);
  return parsed('a duration with a unit, such as 500ms, 10s, 5m or 1h', toMs)
    .refine((value) => value >= (toMs(least) as number), `must be at least ${least}`)
    .refine((value) => most === undefined || value <= (toMs(most) as number), `must be at most ${most}`);
}

/** In bytes. */
export const size = (least: string, most: string) =>
  parsed('a size with a unit, such as 512KiB or 64MiB', (text) => quantity(text, SIZE_UNITS)).refine(
    (value) =>
      value >= (quantity(least, SIZE_UNITS) as number) && value <= (quantity(most, SIZE_UNITS) as number),
    `must be between ${least} and ${most}`,
  );

const wholeNumber = (text: string, most: number): number | undefined =>
  /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most ? Number(text) : undefined;

export const count = (most: number) =>
  parsed(`a whole number from 1 to ${most}`, (text) => wholeNumber(text, most));

export const countOrAuto = (most: number) =>
  parsed(`auto or a whole number from 1 to ${most}`, (text) =>
    text === 'auto' ? ('auto' as const) : wholeNumber(text, most),
  );

export const flag = parsed('true or false', (text) =>
  /^(?:true|false)$/i.test(text) ? /^t/i.test(text) : undefined,
);

export const text = parsed('some text', (value) => value || undefined);

/** Never trimmed, since it must equal what a span says. */
export const exactText = z
  .union([z.string(), z.number(), z.boolean()], { error: 'expected some text' })
  .transform(String)
  .refine((value) => value !== '', 'expected some text');

export const PRINTABLE = /^[ -~]+$/;

export const headerValue = parsed('printable ASCII text', (value) =>
  PRINTABLE.test(value) ? value : undefined,
);

export const headers = z.record(z.string().regex(/^[\w.-]+$/), headerValue).prefault({});

export const listenAddress = parsed('host:port, such as 127.0.0.1:4318', parseAddress);

export const hostName = parsed('a host name with no scheme or port, such as tangle.example.com', (value) =>
  /^[\w.-]+$/.test(value) ? value.toLowerCase() : undefined,
);

function httpUrl(value: string): URL | undefined {
  const url = URL.parse(value);
  return url && /^https?:$/.test(url.protocol) && url.username + url.password === '' ? url : undefined;
}

export const webUrl = parsed('an http:// or https:// URL with no user name or password', httpUrl);

/** It ends in a slash. */
export const baseUrl = parsed('an http:// or https:// URL with no user name, password, ? or #', (value) =>
  /[?#]/.test(value) ? undefined : httpUrl(value)?.href.replace(/\/?$/, '/'),
);

export const TRACE_ID_PLACEHOLDER = '{trace_id}';

/** Kept as it was written, since a URL parser would encode the braces. */
export const traceUrl = parsed(
  `an http:// or https:// URL with ${TRACE_ID_PLACEHOLDER} in it, and no user name or password`,
  (value) => (httpUrl(value) && value.includes(TRACE_ID_PLACEHOLDER) ? value : undefined),
);

/** With no scheme, it is read as https. */
export const backendAddress = parsed(
  'host:port, or an http:// or https:// URL with no user name or password',
  (value) => {
    const hasScheme = parseAddress(value) === undefined;
    const url = httpUrl(hasScheme ? value : `https://${value}`);
    return url && { url, hasScheme };
  },
);

/** The signing key. https://www.standardwebhooks.com */
export const webhookSecret = parsed(
  `whsec_ followed by ${MIN_SECRET_BYTES} or more bytes in base64, as from: echo whsec_$(openssl rand -base64 32)`,
  (value) => {
    const key = Buffer.from(/^whsec_([A-Za-z0-9+/]+={0,2})$/.exec(value)?.[1] ?? '', 'base64');
    return key.length >= MIN_SECRET_BYTES ? key : undefined;
  },
);
