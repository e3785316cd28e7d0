// Captures of real frameworks: `<stack>/<scenario>/` holds OTLP requests and an expect.json.
import { readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Detection } from '../../src/detections/detection.ts';
import { mix } from '../../src/support/hash.ts';
import { alarmsIn, type Request, readRequests } from './judge.ts';

const WAIT_TOOLS = {
  deadlock: {
    wait_tools: [
      { tool: 'wait_for_agent', argument: 'agent' },
      { tool: 'wait_for_peer', argument: 'peer' },
    ],
  },
};

export interface Capture {
  /** `stack/scenario` */
  name: string;
  difficulty: string;
  agents: string[];
  /** Null where the spans cannot prove what happened. */
  verdict: 'nothing' | 'livelock' | 'deadlock' | 'stall' | null;
  requests: Request[];
}

export interface Judgement {
  isRight: boolean;
  namesAgents: boolean;
  /** The signatures of its alarms, with `wait_tools` and without. */
  told: string;
}

export async function findCaptures(root: string): Promise<string[]> {
  const files = await readdir(root, { recursive: true });
  return files
    .filter((file) => file.endsWith('expect.json'))
    .map(dirname)
    .sort();
}

export async function readCapture(root: string, name: string): Promise<Capture> {
  const folder = join(root, name);
  const { difficulty, agents, must_report } = JSON.parse(await readFile(join(folder, 'expect.json'), 'utf8'));
  const requests = await readRequests(folder);
  return { name, difficulty: difficulty ?? 'none', agents: agents ?? [], verdict: must_report, requests };
}

export function judgeCapture({ verdict, agents, requests }: Capture): Judgement {
  const [told, untold] = [alarmsIn(requests, WAIT_TOOLS), alarmsIn(requests)];
  const isOnly = (alarms: Detection[], type: string): boolean =>
    type === 'nothing'
      ? alarms.length === 0
      : alarms.length > 0 && alarms.every((alarm) => alarm.type === type);
  // A run that is cut off in the middle of its loop has also left work unfinished.
  const relevant = (alarms: Detection[]): Detection[] =>
    verdict === 'livelock' ? alarms.filter(({ type }) => type !== 'stall') : alarms;
  const named = new Set(relevant(told).flatMap((alarm) => alarm.agents));
  const signatures = (alarms: Detection[]): string =>
    alarms
      .map(({ signature }) => signature)
      .sort()
      .join(' ');
  return {
    isRight:
      verdict === null ||
      (isOnly(relevant(untold), verdict === 'deadlock' ? 'stall' : verdict) &&
        (isOnly(relevant(told), verdict) || (verdict === 'stall' && isOnly(told, 'deadlock')))),
    namesAgents: named.size === agents.length && agents.every((agent) => named.has(agent)),
    told: [...new Set([signatures(told), signatures(untold)])].join(' / '),
  };
}

/** Each request twice, in an order that depends only on the seed. */
export function disordered(capture: Capture, seed: number): Capture {
  const requests = [...capture.requests, ...capture.requests]
    .map((request, at) => ({ request, rank: mix(mix(0, seed), at) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ request }) => request);
  return { ...capture, requests };
}
