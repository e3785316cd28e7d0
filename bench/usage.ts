// What a process has used, as Linux counts it, so that every server is measured alike.
import { readFileSync } from 'node:fs';

/** USER_HZ, which is the same on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;

export interface Usage {
  /** Of all its threads, and of the children that it has waited for. */
  cpuSeconds: number;
  residentBytes: number;
  peakBytes: number;
}

// https://man7.org/linux/man-pages/man5/proc_pid_stat.5.html
export function usageOf(pid: number): Usage {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const times = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16);
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const bytesOf = (name: string): number => 1024 * Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status)?.[1]);
  return {
    cpuSeconds: times.reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND,
    residentBytes: bytesOf('VmRSS'),
    peakBytes: bytesOf('VmHWM'),
  };
}
