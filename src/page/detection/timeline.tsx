import type { ComponentChildren } from 'preact';
import { MAX_EVIDENCE } from '../../detect/finding.ts';
import type { Detection } from '../../detections/detection.ts';
import { type Fact, factsOf } from '../../detections/facts.ts';
import { Card } from '../parts/card.tsx';
import { between, clockTime, counted, day, fullTime, number, shortened } from '../text/format.ts';
import { mayHaveMoreLaps } from '../text/laps.ts';
import { RESOLUTION_CAUSES } from '../text/terms.ts';

const MAX_NAME = 60;
const TOOL_OUTCOMES: Record<string, string> = {
  failed: ', which fails',
  fruitless: ', which finds nothing',
  pending: ', which is still pending',
  transfer: ' to hand over',
};
const OTHER_STEPS: Record<string, string> = {
  send: 'sends a message',
  model: 'calls its model',
  node: 'updates the state',
  tool_node: 'runs tools',
  agent: 'answers',
  prompt: 'is given a prompt',
  tool_prompt: 'is given a result',
};

const name = (text: string) => (
  <strong title={text.length > MAX_NAME ? text : undefined}>{shortened(text, MAX_NAME)}</strong>
);

function deedOf(fact: Fact): ComponentChildren {
  const { waits_for, resource, hands_off_to, target, tool, step, outcome, pending, span } = fact;
  if (waits_for) return ['waits for ', name(waits_for), resource && <span class="muted"> ({resource})</span>];
  if (hands_off_to) return ['hands off to ', name(hands_off_to)];
  if (target) return ['sends to ', name(target)];
  if (pending)
    return (tool ?? span) ? ['waits for ', <code>{tool ?? span}</code>] : 'has not finished its turn';
  if (tool)
    return [step === 'tool' ? 'calls ' : 'asks for ', <code>{tool}</code>, TOOL_OUTCOMES[outcome ?? '']];
  return OTHER_STEPS[step ?? ''];
}

function Moment({ time, children }: { time: string | undefined; children: ComponentChildren }) {
  return (
    <li>
      <time dateTime={time} title={time && fullTime(time)}>
        {time && clockTime(time)}
      </time>
      <div>{children}</div>
    </li>
  );
}

/** @param from a step first seen before this, while the run was healthy, is shown without that time */
function steps(facts: Fact[], from = '') {
  return facts.map((fact) => (
    <Moment time={fact.since >= from ? fact.since : undefined}>
      {name(fact.agent ?? 'An unnamed agent')} {deedOf(fact)}
      {fact.digest && fact.digest !== 'NaN' && (
        <code class="digest" title="A hash of its content. Steps with the same hash said the same.">
          #{fact.digest.slice(-6)}
        </code>
      )}
    </Moment>
  ));
}

function captionOf(detection: Detection): string {
  const { type, laps, loop, certainty } = detection;
  if (type === 'deadlock') return 'These waits form the cycle';
  if (type === 'stall') return 'Pending when it went silent';
  const took = loop ? ` in ${between(loop.started_at, loop.last_step_at)}` : '';
  return `This block ran ${mayHaveMoreLaps(detection) ? 'at least ' : ''}${laps === 1 ? 'once' : counted(laps, 'time')}${took}${certainty === 'similar' ? ', with small changes' : ''}`;
}

export function Timeline({ detection }: { detection: Detection }) {
  const { evidence, loop, laps, status, detected_at, resolved_at, resolution } = detection;
  const isTrailing = mayHaveMoreLaps(detection);
  const facts = factsOf(evidence).toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since));
  const firstDay = day(facts[0]?.since ?? detected_at);
  const milestones = [
    ...(loop
      ? [
          {
            time: loop.last_step_at,
            text: isTrailing ? 'The latest step on record.' : 'The last step of the loop.',
          },
        ]
      : []),
    { time: detected_at, text: status === 'suspected' ? 'Suspected.' : 'Confirmed.' },
    ...(resolved_at && resolution
      ? [{ time: resolved_at, text: `Resolved. ${RESOLUTION_CAUSES[resolution]}` }]
      : []),
  ].toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
  return (
    <Card title="Timeline" aside={<span class="muted">In execution order · {firstDay}</span>}>
      <ol class="timeline">
        {steps(factsOf(loop?.lead_up ?? []))}
        <li class={`block ${detection.severity}`}>
          <p>
            {captionOf(detection)}
            {laps > 1 && (
              <span aria-hidden>
                ×{number(laps)}
                {isTrailing && '+'}
              </span>
            )}
          </p>
          <ol>{steps(facts, loop?.started_at)}</ol>
          {isTrailing && (
            <small>
              The count trails a running loop, since a lap counts only once no late span can undo it.{' '}
            </small>
          )}
          {evidence.length === MAX_EVIDENCE && <small>Only the first {MAX_EVIDENCE} are kept.</small>}
        </li>
        {milestones.map(({ time, text }) => (
          <Moment key={text} time={time}>
            <span class="muted">
              {text}
              {day(time) !== firstDay && ` (${day(time)})`}
            </span>
          </Moment>
        ))}
      </ol>
    </Card>
  );
}
