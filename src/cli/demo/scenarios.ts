import type { ExplicitType } from '../../detect/event.ts';

/**
 * An explicit event, whose detail is a message or what is waited for. Or else a framework's span: what a
 * model `says`, or a tool that it `fails` to use.
 */
export type Act = [agent: string, type: ExplicitType | 'says' | 'fails', target?: string, detail?: string];

export interface Scenario {
  workflow: string;
  service: string;
  acts: Act[];
}

const rounds = (count: number, round: (number: number) => Act[]): Act[] =>
  Array.from({ length: count }, (_, at) => round(at + 1)).flat();

const article = (workflow: string): Scenario => ({
  workflow,
  service: 'newsroom',
  acts: [
    ['publisher', 'wait_for', 'researcher'],
    ['researcher', 'wait_for', 'writer', 'outline'],
    ['writer', 'wait_for', 'reviewer', 'notes'],
    ['reviewer', 'wait_for', 'editor', 'style'],
    ['editor', 'wait_for', 'researcher', 'facts'],
  ],
});

const releaseNote = (workflow: string, laps: number): Scenario => ({
  workflow,
  service: 'docs-bot',
  acts: [
    ['planner', 'says', '', 'Announce the faster search index to our customers.'],
    ['researcher', 'says', '', 'Queries now take 40 ms, down from 300.'],
    ...rounds(laps, () => [
      ['writer', 'says', '', 'This release brings various improvements.'],
      ['reviewer', 'says', '', 'Too vague. Try again.'],
    ]),
  ],
});

const supportTicket = (workflow: string, laps: number): Scenario => ({
  workflow,
  service: 'helpdesk',
  acts: rounds(laps, () => [
    ['triage', 'handoff', 'billing'],
    ['billing', 'handoff', 'technical'],
    ['technical', 'handoff', 'triage'],
  ]),
});

/** Those that the terminal tells of. */
export const STORIES: (Scenario & { story: string })[] = [
  { ...article('article'), story: 'Four agents each wait for the next.' },
  {
    ...releaseNote('release-note', 12),
    story: 'A writer sends the same draft again and again, and gets the same rejection.',
  },
  { ...supportTicket('support-ticket', 3), story: 'A ticket is passed from desk to desk.' },
  {
    workflow: 'healthy-review',
    service: 'newsroom',
    story:
      'A reviewer keeps saying the same, but each draft is new, and the two wait for each other in turn.',
    acts: [
      ...rounds(6, (draft) => [
        ['reviewer', 'wait_for', 'writer'],
        ['writer', 'send', 'reviewer', `draft ${draft}`],
        ['reviewer', 'release', 'writer'],
        ['writer', 'wait_for', 'reviewer'],
        ['reviewer', 'send', 'writer', 'keep going'],
        ['writer', 'release', 'reviewer'],
      ]),
      ['writer', 'complete'],
      ['reviewer', 'complete'],
    ],
  },
];

const ended = (scenario: Scenario): Scenario => ({ ...scenario, acts: [...scenario.acts, ['', 'progress']] });

/** More runs, so that the page has groups, and failures that are over. */
export const EXTRAS: Scenario[] = [
  ...[5, 9, 7].map((laps, at) => ended(releaseNote(`changelog-${at + 1}`, laps))),
  ...[2, 4].map((laps, at) => ended(supportTicket(`ticket-${4417 + at}`, laps))),
  {
    workflow: 'invoice-2291',
    service: 'accounts',
    acts: rounds(8, () => [['clerk', 'fails', 'fetch_invoice', 'the upstream service timed out']]),
  },
  ended({
    workflow: 'itinerary',
    service: 'travel',
    acts: rounds(6, () => [
      ['flights', 'send', 'hotels', 'which dates?'],
      ['hotels', 'send', 'flights', 'you choose'],
    ]),
  }),
];
