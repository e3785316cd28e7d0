import { counted, printable } from './words.ts';

const QUIET_MS = 1000;
const TERMINAL_EVERY_MS = 200;
const LOG_EVERY_MS = 10_000;
const ERASE_LINE = '\r\x1b[K';

type Stream = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6).toLocaleString('en-US')} MB`;

/** One line that is rewritten on a terminal, and a line now and then in a log. A short run shows nothing. */
export class Progress {
  private readonly stream: Stream;
  private readonly now: () => number;
  private dueAt: number;
  private isShown = false;

  constructor(stream: Stream, now: () => number) {
    this.stream = stream;
    this.now = now;
    this.dueAt = now() + QUIET_MS;
  }

  update(file: string, bytesRead: number, size: number | undefined, spans: number): void {
    const { stream } = this;
    if (this.now() < this.dueAt) return;
    this.dueAt = this.now() + (stream.isTTY ? TERMINAL_EVERY_MS : LOG_EVERY_MS);
    this.isShown = true;
    const share = size
      ? `${Math.min(100, Math.floor((100 * bytesRead) / size))}% of ${megabytes(size)}`
      : undefined;
    const line = printable(
      `tangle: ${counted(spans, 'span')} so far, ${share ?? megabytes(bytesRead)} in ${file}`,
    );
    // A line that wraps cannot be rewritten.
    stream.write(stream.isTTY ? ERASE_LINE + line.slice(0, (stream.columns || 80) - 1) : `${line}\n`);
  }

  clear(): void {
    if (this.isShown && this.stream.isTTY) this.stream.write(ERASE_LINE);
  }
}
