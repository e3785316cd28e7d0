import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { alarmsOf } from '../support/agent-run.ts';
import { Pipeline } from '../support/pipeline.ts';
import { CONFIG, SPELLINGS, storyOf } from './spellings.ts';

describe.each(Object.entries(SPELLINGS))('%s', (_, spelling) => {
  function judge(pageAt) {
    const spans = storyOf(spelling, 6, (lap) => ({ input: { page: pageAt(lap) }, result: 'Nothing new.' }));
    return alarmsOf(new Pipeline(CONFIG).send(spans).wait());
  }

  test('the same page is a livelock', () => {
    expect(judge(() => 1)).toMatchObject([{ signature: 'livelock:clerk', tool: 'list', certainty: 'exact' }]);
  });

  test('the next page is not', () => {
    expect(judge((lap) => lap + 1)).toEqual([]);
  });
});

test('an attribute cannot be mapped to one that we do not read', () => {
  expect(() => parseConfig('attributes: { acme.who: agent }')).toThrow(
    /acme\.who.*expected an attribute that we read/s,
  );
});
