import { Sorter } from '../../src/pool/sorter.ts';
import { BatchReader } from '../../src/shard/batch-reader.ts';
import { CONFIG } from './spellings.ts';

export const WAIT_TOOLS = [{ tool: 'wait_for_agent', argument: 'agent' }];
const waitTools = new Map(WAIT_TOOLS.map(({ tool, argument }) => [tool, argument]));

export const createSorter = () =>
  new Sorter({ shards: 1, idle: 60_000, memory: 2 ** 20, attributes: CONFIG.attributes, onOverflow() {} });

/** What the dialects make of requests, before any detector sees it. */
export function eventsIn(requests, sorter = createSorter()) {
  const [events, rejections] = [[], []];
  for (const { body, signal = 'traces' } of requests) {
    const { scan, routes } = sorter.sort(body, signal, 0);
    const batch = {
      bytes: body,
      rows: scan.rows,
      first: 0,
      end: scan.rows.length,
      workflows: routes.workflows,
    };
    const reader = new BatchReader(batch, waitTools, (index, event) =>
      events.push({ ...event, workflow: routes.workflows[index] }),
    );
    reader.read(0);
    rejections.push(...(reader.rejections?.keys() ?? []));
  }
  return { events, rejections };
}

/** Every string in a value, at any depth. */
export const textsOf = (value) =>
  typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(textsOf);
