import type { ExplicitType } from '../../detect/event.ts';

export type Act = [agent: string, type: ExplicitType, target?: string, message?: string];

export interface Scenario {
  workflow: string;
  story: string;
  acts: Act[];
}

const rounds = (count: number, round: (number: number) => Act[]): Act[] =>
  Array.from({ length: count }, (_, at) => round(at + 1)).flat();

export const SCENARIOS: Scenario[] = [
  {
    workflow: 'article',
    story: 'Four agents each wait for the next.',
    acts: [
      ['researcher', 'wait_for', 'writer'],
      ['writer', 'wait_for', 'reviewer'],
      ['reviewer', 'wait_for', 'editor'],
      ['editor', 'wait_for', 'researcher'],
    ],
  },
  {
    workflow: 'release-note',
    story: 'A writer sends the same draft again and again, and gets the same rejection.',
    acts: rounds(12, () => [
      ['writer', 'send', 'reviewer', 'the draft'],
      ['reviewer', 'send', 'writer', 'too vague'],
    ]),
  },
  {
    workflow: 'support-ticket',
    story: 'A ticket is passed from desk to desk.',
    acts: rounds(3, () => [
      ['triage', 'handoff', 'billing'],
      ['billing', 'handoff', 'technical'],
      ['technical', 'handoff', 'triage'],
    ]),
  },
  {
    workflow: 'healthy-review',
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
