import type { ComponentChildren } from 'preact';

interface NoticeProps {
  tone: 'critical' | 'warning' | 'info' | 'good';
  /** A screen reader says it as soon as it appears. */
  isAlert?: boolean;
  children: ComponentChildren;
}

export const Notice = ({ tone, isAlert, children }: NoticeProps) => (
  <div class={`notice ${tone}`} role={isAlert ? 'alert' : undefined}>
    {children}
  </div>
);
