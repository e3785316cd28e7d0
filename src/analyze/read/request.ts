import type { DecodeError } from '../../otlp/wire-reader.ts';

export type ReadSignal = 'traces' | 'logs';

/** Offsets count the bytes after decompression, with text as UTF-8. */
export interface Place {
  line: number | null;
  offset: number;
}

export interface Request {
  signal: ReadSignal;
  /** An OTLP export request. Its bytes are valid until the next one is asked for. */
  protobuf: Buffer;
  place: Place;
}

export type Requests = AsyncGenerator<Request>;

/** Reading cannot go on from here. The message quotes nothing from the file. */
export class Damage extends Error {
  readonly place: Place;

  constructor(cause: string, place: Place) {
    super(cause);
    this.place = place;
  }
}

/** The decoders count bytes from the start of what they were handed, which is no place in the file. */
export const causeOf = ({ message }: DecodeError): string => message.replace(/ near byte \d+/, '');
