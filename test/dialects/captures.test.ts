import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { disordered, findCaptures, judgeCapture, readCapture } from '../../bench/accuracy/captures.ts';

const ROOT = fileURLToPath(new URL('../captures', import.meta.url));

test.each(await findCaptures(ROOT))('%s gets its verdict, in any order and with repeats', async (name) => {
  const capture = await readCapture(ROOT, name);
  const judgement = judgeCapture(capture);
  expect(judgement, `must report ${capture.verdict}`).toMatchObject({ isRight: true });
  expect(judgeCapture(disordered(capture, 1))).toEqual(judgement);
});
