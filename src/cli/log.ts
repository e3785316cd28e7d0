import { destination, type Logger, pino } from 'pino';

const MAX_UNWRITTEN_BYTES = 8 * 2 ** 20;

export interface Log {
  log: Logger;
  /** Until this, lines are held back, since scripts find our ports in the first one. */
  begin(writeFirst?: () => void): void;
}

/** To standard output. A slow reader or a full disk costs lines, and never holds up the sidecar. */
export function createLog(level: string): Log {
  let held: string[] | undefined = [];
  let dropped = 0;
  const output = destination({ sync: false, maxLength: MAX_UNWRITTEN_BYTES });
  const format = {
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (name: string) => ({ level: name }) },
  };
  const log = pino({ level, ...format }, { write: (line) => (held ? held.push(line) : output.write(line)) });
  output.on('error', () => {});
  output.on('drop', () => dropped++);
  output.on('drain', () => {
    const lines = dropped;
    dropped = 0;
    if (lines > 0) log.warn({ lines }, 'the log could not be written fast enough, and lines were left out');
  });
  function begin(writeFirst?: () => void): void {
    const earlier = held ?? [];
    held = undefined;
    writeFirst?.();
    for (const line of earlier) output.write(line);
  }
  return { log, begin };
}
