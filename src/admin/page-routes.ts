import { fileURLToPath } from 'node:url';
import type { FastifyInstance } from 'fastify';
import { ApiError } from './errors.ts';

/** The same directory whether this runs from `src` or from `dist`. */
const ROOT = fileURLToPath(new URL('../../dist/page', import.meta.url));
const FILES = ['page.js', 'style.css', 'icon.svg', 'licenses.txt'];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];
const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  // The names have no version in them, so a browser must ask whether its copy is current.
  'cache-control': 'no-cache',
};

export function addPageRoutes(app: FastifyInstance): void {
  for (const [path, file] of [['', 'index.html'], ...FILES.map((name) => [name, name])]) {
    app.get(`/${path}`, async ({ raw }, reply) => {
      // Most sidecars are never looked at, and need not load this.
      const { send } = await import('@fastify/send');
      const answer = await send(raw, `/${file}`, { root: ROOT, cacheControl: false, acceptRanges: false });
      if (answer.statusCode === 404)
        throw new ApiError({
          kind: 'not_found',
          message: 'the page has not been built: run "npm run build"',
        });
      return reply
        .code(answer.statusCode)
        .headers({ ...answer.headers, ...HEADERS })
        .send(answer.stream);
    });
  }
}
