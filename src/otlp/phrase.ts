/**
 * Text to look for in bytes, cut into pieces that each take one comparison. Eight bytes of text read as
 * a double are never NaN or zero, so they equal only themselves. The last piece may overlap the one before.
 */
export interface Phrase {
  length: number;
  pieces: Float64Array;
}

export function phraseOf(text: string): Phrase {
  const bytes = Buffer.from(text);
  const { length } = bytes;
  if (length < 4) return { length, pieces: Float64Array.from(bytes) };
  if (length < 8)
    return { length, pieces: Float64Array.of(bytes.readInt32LE(0), bytes.readInt32LE(length - 4)) };
  const pieceAt = (_: unknown, piece: number): number => bytes.readDoubleLE(Math.min(8 * piece, length - 8));
  return { length, pieces: Float64Array.from({ length: Math.ceil(length / 8) }, pieceAt) };
}

/** The view must have room for the phrase. */
export function isPhraseAt({ length, pieces }: Phrase, view: DataView, start: number): boolean {
  if (length < 8) return isShortPhraseAt(length, pieces, view, start);
  const last = start + length - 8;
  let piece = 0;
  for (let at = start; at < last; at += 8) if (view.getFloat64(at, true) !== pieces[piece++]) return false;
  return view.getFloat64(last, true) === pieces[piece];
}

function isShortPhraseAt(length: number, pieces: Float64Array, view: DataView, start: number): boolean {
  if (length >= 4)
    return view.getInt32(start, true) === pieces[0] && view.getInt32(start + length - 4, true) === pieces[1];
  for (let at = 0; at < length; at++) if (view.getUint8(start + at) !== pieces[at]) return false;
  return true;
}
