import { type Subject, silencingRule } from '../text/rule.ts';
import { Card } from './card.tsx';
import { Snippet } from './copy.tsx';

export const Silence = ({ subject }: { subject: Subject }) => (
  <Card title="Silence it">
    <p class="muted">
      If this is expected, put this first under <code>rules:</code> in the file that the sidecar was started
      with. It hides new detections that match.
    </p>
    <Snippet text={silencingRule(subject)} what="the rule" />
    <p class="muted">
      Then reload with <code>kill -HUP PID</code>, taking the <code>pid</code> from the log's “listening”
      line. Do not signal npm, which would exit. With Helm, add it to <code>config.rules</code> and upgrade.
    </p>
  </Card>
);
