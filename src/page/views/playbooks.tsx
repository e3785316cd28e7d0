import type { DetectionType } from '../../detect/finding.ts';
import { Card } from '../parts/card.tsx';
import { Fixes } from '../parts/playbook.tsx';
import { Title } from '../parts/title.tsx';
import { PLAYBOOKS } from '../text/playbooks.ts';
import { TYPE_NAMES } from '../text/terms.ts';

export const PlaybooksView = () => (
  <>
    <div class="intro">
      <Title>Playbooks</Title>
      <p>The four ways in which agents get stuck, what to do at once, and how to keep it from coming back.</p>
    </div>
    <div class="halves">
      {(Object.keys(PLAYBOOKS) as DetectionType[]).map((type) => (
        <Card key={type} title={TYPE_NAMES[type]} aside={<code class="muted">{type}</code>}>
          <p>{PLAYBOOKS[type].meaning}</p>
          <p>
            <strong>At once.</strong> {PLAYBOOKS[type].now}
          </p>
          <Fixes type={type} />
        </Card>
      ))}
    </div>
  </>
);
