const MAX_HELD_BYTES = 32 * 2 ** 20;

/** A resource or scope as the file has it, filled in when the reader comes to it. */
export interface Label {
  bytes?: Buffer;
}

/** Some whole spans or log records, and what they belong to. */
export interface Labelled {
  bytes: Buffer;
  labels: readonly Label[];
}

/**
 * A resource may follow its spans, as Jaeger's always does, so spans are held back until it comes.
 * When too many are held, or the file breaks off, they go without it.
 */
export async function* onceLabelled<Piece extends Labelled>(
  pieces: AsyncIterable<Piece>,
): AsyncGenerator<Piece> {
  const held: Piece[] = [];
  let patience = MAX_HELD_BYTES;
  try {
    for await (const piece of pieces) {
      held.push(piece);
      if (piece.labels.some(({ bytes }) => bytes === undefined)) {
        patience -= piece.bytes.length;
        if (patience > 0) continue;
      }
      yield* held.splice(0);
    }
  } catch (error) {
    yield* held;
    throw error;
  }
  yield* held;
}
