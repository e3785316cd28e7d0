export interface Clock {
  /** Whole milliseconds that never go back. Every timeout is measured in these. */
  now(): number;
  /** Milliseconds since the epoch, for time stamps. */
  wall(): number;
  /** Runs `task` at intervals, telling it how late it is. Returns a function that stops it. */
  every(intervalMs: number, task: (lateMs: number) => Promise<void>): () => void;
  /** Runs `task` once. Returns a function that calls it off. */
  after(delayMs: number, task: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Math.floor(performance.now()),
  wall: () => Date.now(),
  every(intervalMs, task) {
    let last = performance.now();
    const timer = setInterval(() => {
      const lateMs = performance.now() - last - intervalMs;
      last = performance.now();
      void task(lateMs);
    }, intervalMs);
    return () => clearInterval(timer);
  },
  after(delayMs, task) {
    const timer = setTimeout(task, delayMs).unref();
    return () => clearTimeout(timer);
  },
};

/** Waits for the work, but no longer than this. */
export async function within(
  clock: Clock,
  delayMs: number,
  work: Promise<unknown> | undefined,
): Promise<void> {
  const { promise: timeIsUp, resolve } = Promise.withResolvers<void>();
  const callOff = clock.after(delayMs, resolve);
  await Promise.race([work, timeIsUp]).finally(callOff);
}
