import { type Subject, silencingRule } from '../text/rule.ts';
import { Card } from './card.tsx';
import { Snippet } from './copy.tsx';

export const Silence = ({ subject }: { subject: Subject }) => (
  <Card title="Silence it">
    <p class="muted">
      If this is expected, put this first among your rules and send the sidecar SIGHUP. It hides new
      detections that match.
    </p>
    <Snippet text={silencingRule(subject)} what="the rule" />
  </Card>
);
