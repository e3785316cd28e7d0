const MAX_NAMES = 6;
const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export const number = (value: number): string => value.toLocaleString('en');

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${number(count)} ${count === 1 ? one : many}`;

export const compact = (value: number): string =>
  value < 10_000
    ? number(value)
    : value.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });

/** In its largest unit. */
export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= each) ?? ['ms', 1];
  return `${Math.floor(ms / size)}\u00a0${unit}`;
}

export const between = (from: string, to: string): string =>
  duration(Math.max(0, Date.parse(to) - Date.parse(from)));

export const clockTime = (time: string): string =>
  new Date(time).toLocaleTimeString('en-GB', {
    hour: '2-digit',
    minute: '2-digit',
    second: '2-digit',
    fractionalSecondDigits: 3,
  });

/** With the time zone that its times of day are in. */
export const day = (time: string): string =>
  new Date(time).toLocaleDateString('en-GB', { day: 'numeric', month: 'short', timeZoneName: 'short' });

export const fullTime = (time: string): string =>
  new Date(time).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

export function shortened(text: string, length: number): string {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

export const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

export function nameList(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES).map((name) => shortened(name, 40));
  return shown.join(', ') + (names.length > MAX_NAMES ? ` and ${number(names.length - MAX_NAMES)} more` : '');
}

export const membersOf = (signature: string): string[] =>
  signature
    .split(':')
    .slice(1)
    .map((name) => name.replace(/%(?:25|3A)/g, decodeURIComponent));
