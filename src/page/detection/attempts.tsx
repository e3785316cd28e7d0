import type { Detection } from '../../detections/detection.ts';
import { Ago } from '../parts/ago.tsx';
import { Card } from '../parts/card.tsx';
import { nameList, sentence } from '../text/format.ts';
import { OUTCOME_NAMES, RESOLVER_NAMES } from '../text/terms.ts';

const TONES = { succeeded: 'good', failed: 'critical', skipped: 'quiet', dry_run: 'quiet' };

export function Attempts({ detection: { attempts, severity } }: { detection: Detection }) {
  return (
    <Card title="What has been tried">
      {attempts.length === 0 ? (
        <p class="muted">
          {severity === 'info' ? 'Nothing. Resolvers run only from warning up.' : 'Nothing so far.'}
        </p>
      ) : (
        <ol class="entries">
          {attempts.map(({ resolver, by, outcome, detail, agents, at }) => (
            <li>
              <div class="entry-head">
                <span class={`badge ${TONES[outcome]}`}>{OUTCOME_NAMES[outcome]}</span>
                <strong>{RESOLVER_NAMES[resolver]}</strong>
                {nameList(agents)}
                <span class="muted when">
                  {by === 'operator' ? 'by an operator' : 'automatic'}, <Ago time={at} />
                </span>
              </div>
              <p class="muted">{sentence(detail)}</p>
            </li>
          ))}
        </ol>
      )}
    </Card>
  );
}
