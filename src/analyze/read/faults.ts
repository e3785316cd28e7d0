import { DecodeError } from '../../otlp/wire-reader.ts';
import { causeOf, Damage, type Place } from './request.ts';

const MAX_LISTED = 10;

export interface Problem {
  file: string;
  line: number | null;
  offset: number | null;
  message: string;
}

/** What is wrong with one file. */
export class Faults {
  /** The file is meant as telemetry. Until that shows, its faults may only mean that it is something else. */
  isTelemetry = false;
  private readonly file: string;
  private readonly listed: Problem[] = [];
  private unlisted = 0;

  constructor(file: string) {
    this.file = file;
  }

  add(message: string, place?: Place): void {
    if (this.listed.length < MAX_LISTED) this.listed.push(problemOf(this.file, message, place));
    else this.unlisted++;
  }

  /** Notes an error that the file is to blame for, and throws any other. */
  blame(error: unknown, place?: Place): void {
    if (error instanceof Damage) this.add(error.message, error.place);
    else if (error instanceof DecodeError) this.add(causeOf(error), place);
    else throw error;
  }

  get problems(): Problem[] {
    const more = problemOf(this.file, `${this.unlisted} more parts cannot be read`);
    return this.unlisted === 0 ? this.listed : [...this.listed, more];
  }
}

export function problemOf(file: string, message: string, place?: Place): Problem {
  return { file, line: place?.line ?? null, offset: place?.offset ?? null, message };
}

export function describeProblem({ file, line, offset, message }: Problem): string {
  const where = [line === null ? '' : `line ${line}`, offset === null ? '' : `byte ${offset}`];
  return [file, where.filter(Boolean).join(', '), message].filter(Boolean).join(': ');
}
