/** A clock that moves only in `advance`, which runs each task that has fallen due, once. */
export function manualClock() {
  let now = 0;
  const timers = new Set();
  const add = (timer) => {
    timers.add(timer);
    return () => void timers.delete(timer);
  };
  return {
    now: () => now,
    wall: Date.now,
    every: (intervalMs, task) => add({ dueAt: now + intervalMs, intervalMs, task }),
    after: (delayMs, task) => add({ dueAt: now + delayMs, task }),
    async advance(ms, lateMs) {
      now += ms;
      for (const timer of [...timers]) {
        if (!timers.has(timer) || timer.dueAt > now) continue;
        if (timer.intervalMs === undefined) timers.delete(timer);
        timer.dueAt = now + timer.intervalMs;
        await timer.task(lateMs);
      }
    },
  };
}
