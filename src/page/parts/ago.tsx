import { signal } from '@preact/signals';
import { duration, fullTime } from '../text/format.ts';

const TICK_MS = 10_000;
const JUST_NOW_MS = 60_000;

const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, TICK_MS);

export function Ago({ time }: { time: string }) {
  const ms = now.value - Date.parse(time);
  return (
    <time dateTime={time} title={fullTime(time)}>
      {ms < JUST_NOW_MS ? 'just now' : `${duration(ms)} ago`}
    </time>
  );
}
