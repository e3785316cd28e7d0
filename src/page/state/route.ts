// Everything that a view shows follows from the part after the #, so any address can be shared.
import { signal } from '@preact/signals';

interface Route {
  section: string;
  id: string;
  params: URLSearchParams;
}

type Changes = Record<string, string | undefined>;

function read(): Route {
  const [path = '', ...query] = location.hash.slice(1).split('?');
  const [, section = '', id = ''] = path.split('/');
  // An id goes into the API's paths, where one such as ".." would lead elsewhere.
  return { section, id: /^[\w-]+$/.test(id) ? id : '', params: new URLSearchParams(query.join('?')) };
}

export const route = signal(read());
export const visit = { hasNavigated: false };

addEventListener('hashchange', () => {
  visit.hasNavigated = true;
  route.value = read();
});

/** Blank values are left out. */
export function withQuery(path: string, values: Changes): string {
  const given = Object.entries(values).flatMap(([key, value]) => (value ? [[key, value]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The present view with other parameters. Any change begins again at the first page. */
export function hrefWith(changes: Changes): string {
  const { section, id, params } = route.value;
  const values = { ...Object.fromEntries(params), page: undefined, ...changes };
  return withQuery(`#/${[section, id].filter(Boolean).join('/')}`, values);
}

/** Back undoes it. A run of typing is one step, or it would fill the browser's history. */
export function setParams(changes: Changes, { isTyped = false } = {}): void {
  const isTypingOn = isTyped && history.state?.isTyped === true;
  history[isTypingOn ? 'replaceState' : 'pushState']({ isTyped }, '', hrefWith(changes));
  route.value = read();
}

export const param = (name: string): string => route.value.params.get(name) ?? '';
export const detectionHref = (id: string): string => `#/detections/${id}`;
export const groupHref = (id: string): string => `#/groups/${id}`;
