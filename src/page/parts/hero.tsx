import type { ComponentChildren } from 'preact';
import type { DetectionType, Severity } from '../../detect/finding.ts';
import { shortened } from '../text/format.ts';
import { TYPE_NAMES } from '../text/terms.ts';
import { SeverityBadge } from './badges.tsx';
import { Title } from './title.tsx';

const MAX_SERVICE_LENGTH = 60;

interface HeroProps {
  subject: { type: DetectionType; severity: Severity; service: string | null; environment: string | null };
  /** Follows the type in the heading. */
  suffix?: string;
  isOver: boolean;
  badge: ComponentChildren;
  /** Those with no value are left out. */
  figures: Record<string, ComponentChildren>;
  children: ComponentChildren;
}

/** The top of a detection or a group: what it is, where, and how bad. */
export function Hero({ subject, suffix = '', isOver, badge, figures, children }: HeroProps) {
  const { type, severity, service, environment } = subject;
  return (
    <div class={`card hero ${isOver ? 'quiet' : severity}`}>
      <div class="hero-head">
        <Title>{`${TYPE_NAMES[type]}${suffix}${service ? ` in ${shortened(service, MAX_SERVICE_LENGTH)}` : ''}`}</Title>
        <SeverityBadge severity={severity} isOver={isOver} />
        {badge}
      </div>
      {children}
      <dl class="figures">
        {Object.entries({ Environment: environment, ...figures }).map(([name, value]) =>
          value ? (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ) : null,
        )}
      </dl>
    </div>
  );
}
