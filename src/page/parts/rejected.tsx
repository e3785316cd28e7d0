import type { Rejection } from '../../detections/rejections.ts';
import { counted } from '../text/format.ts';
import { REJECTION_NAMES } from '../text/terms.ts';
import { Ago } from './ago.tsx';
import { Card } from './card.tsx';

export const Rejected = ({ rejections }: { rejections: Rejection[] }) => (
  <Card title="Rejected">
    <ul class="entries">
      {rejections.map(({ reason, problem, count, last_seen, remedy }) => (
        <li key={`${reason} ${problem}`}>
          <div class="entry-head">
            <span class="badge warning">{REJECTION_NAMES[reason]}</span>
            {problem && <strong>{problem}</strong>}
            <span class="muted when">
              {counted(count, reason.endsWith('event') ? 'event' : 'request')}, last seen{' '}
              <Ago time={last_seen} />
            </span>
          </div>
          <p>{remedy}</p>
        </li>
      ))}
    </ul>
  </Card>
);
