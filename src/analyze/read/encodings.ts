import { promisify } from 'node:util';
import { createGunzip } from 'node:zlib';
import { Input, RUN_BYTES } from './input.ts';

const GZIP = '1f8b';
const UTF16_BY_MARK = new Map([
  ['fffe', 'utf-16le'],
  ['feff', 'utf-16be'],
]);

/**
 * The stream without its gzip, and with UTF-16 as UTF-8.
 * A failure ends it early, so that what came before is still read.
 */
export async function decoded(
  chunks: AsyncIterable<Buffer>,
  onFailure: (error: Error) => void,
): Promise<Input> {
  const inputOf = (source: AsyncIterable<Buffer>): Input => new Input(untilFailure(source, onFailure));
  const markOf = async (input: Input): Promise<string> => (await input.head(2)).toString('hex');
  const stored = inputOf(chunks);
  const plain = (await markOf(stored)) === GZIP ? inputOf(gunzipped(stored.rest())) : stored;
  const utf16 = UTF16_BY_MARK.get(await markOf(plain));
  return utf16 === undefined ? plain : inputOf(asUtf8(plain.rest(), utf16));
}

async function* untilFailure(chunks: AsyncIterable<Buffer>, onFailure: (error: Error) => void) {
  try {
    yield* chunks;
  } catch (error) {
    onFailure(error as Error);
  }
}

/** A pipeline would lose the last of what a file that is cut short still holds. */
async function* gunzipped(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const gunzip = createGunzip({ chunkSize: RUN_BYTES });
  const write = promisify<Buffer, void>(gunzip.write).bind(gunzip);
  const feed = async (): Promise<void> => {
    for await (const chunk of chunks) await write(chunk);
    gunzip.end();
  };
  feed().catch((error) => gunzip.destroy(error));
  try {
    yield* gunzip;
  } catch (error) {
    for (let rest = gunzip.read(); rest !== null; rest = gunzip.read()) yield rest;
    throw new Error(`the gzip is damaged or cut short (${(error as Error).message})`);
  }
}

async function* asUtf8(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
