const EDGES = [0x00, 0x01, 0x0a, 0x12, 0x22, 0x5c, 0x7f, 0x80, 0xc0, 0xff];

export const spliced = (bytes, start, end, ...middle) =>
  Buffer.concat([bytes.subarray(0, start), ...middle, bytes.subarray(end)]);

const noise = (random) => Buffer.from(Array.from({ length: random.between(1, 8) }, () => random.below(256)));

function sliceOf(bytes, random) {
  const start = random.below(bytes.length);
  return bytes.subarray(start, start + random.between(1, 200));
}

const MUTATIONS = [
  (bytes, at, random) => spliced(bytes, at, at + 1, Buffer.of(bytes[at] ^ (1 << random.below(8)))),
  (bytes, at, random) => spliced(bytes, at, at + 1, Buffer.of(random.pick(EDGES))),
  (bytes, at, random) => spliced(bytes, at, at + 1, Buffer.of(bytes[at] + random.pick([-1, 1]))),
  (bytes, at, random) => spliced(bytes, at, at, noise(random)),
  (bytes, at, random) => spliced(bytes, at, at + random.between(1, 16)),
  (bytes, at) => bytes.subarray(0, at),
  (bytes, at, random, donor) => spliced(bytes, at, at + random.below(200), sliceOf(donor, random)),
];

/** Knows nothing of any format. @param donor another input, from which a piece may be taken */
export const mutateBytes = (bytes, donor, random) =>
  random.pick(MUTATIONS)(bytes, random.below(bytes.length), random, donor);
