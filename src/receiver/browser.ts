// Any page that the user opens can make their browser send requests to us. These tell such requests apart.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { TLSSocket } from 'node:tls';
import type { Refusal } from '../otlp/outcome.ts';
import { addressOf } from '../support/address.ts';

export const OTHER_ORIGIN: Refusal = {
  kind: 'forbidden',
  message: 'web pages from elsewhere may not use this port',
};

/** Only a browser sets these two headers, and no page can change them. https://www.w3.org/TR/fetch-metadata */
export function isFromOtherOrigin({ headers }: IncomingMessage): boolean {
  const site = headers['sec-fetch-site'];
  if (site !== undefined) return site !== 'same-origin' && site !== 'none';
  return headers.origin !== undefined && URL.parse(headers.origin)?.host !== headers.host?.toLowerCase();
}

/** The person has followed a link. The page that had it cannot see the answer. */
export const isNavigation = ({ method, headers }: IncomingMessage): boolean =>
  method === 'GET' && headers['sec-fetch-dest'] === 'document';

/**
 * Over plain HTTP, a page's GET to its own origin has no header that is a browser's alone. But it has
 * Accept-Language, which a page can change and cannot remove. Node's fetch sends that too, and with it
 * Sec-Fetch-Mode, which a page cannot add and a browser never sends without Sec-Fetch-Site.
 */
export function isFromBrowser({ method, headers }: IncomingMessage): boolean {
  if (headers.origin !== undefined || headers['sec-fetch-site'] !== undefined) return true;
  // Browsers give the origin with every other method.
  if (method !== 'GET' && method !== 'HEAD') return false;
  if (headers['user-agent']?.includes('Gecko')) return true;
  return headers['accept-language'] !== undefined && headers['sec-fetch-mode'] === undefined;
}

function nameOf({ host }: IncomingHttpHeaders): string {
  const url = URL.parse(`http://${host ?? 'localhost'}`);
  return url ? addressOf(url).host.replace(/\.$/, '') : String(host);
}

/**
 * The name that a request is addressed to, unless it is surely ours. A page can point its own name at our
 * address (DNS rebinding), and is then of our origin to the browser. With TLS, the certificate prevents that.
 */
export function foreignNameOf(
  { headers, socket }: IncomingMessage,
  allowed: readonly string[] = [],
): string | undefined {
  if (socket instanceof TLSSocket) return undefined;
  const name = nameOf(headers);
  return isIP(name) !== 0 || /(?:^|\.)localhost$/.test(name) || allowed.includes(name) ? undefined : name;
}

/** Whether anybody could register it, unlike `tangle` or `host.docker.internal`. */
export const isPublicName = (name: string): boolean =>
  /\.(?!(?:internal|local|localdomain|svc)$)[^.]*$/.test(name);
