import type { DetectionType } from '../../detect/finding.ts';
import { PLAYBOOKS } from '../text/playbooks.ts';

export function Fixes({ type }: { type: DetectionType }) {
  const { fixes, whenNotToWorry } = PLAYBOOKS[type];
  return (
    <>
      <ol class="fixes">
        {fixes.map(([title, advice]) => (
          <li key={title}>
            <strong>{title}</strong>
            <span>{advice}</span>
          </li>
        ))}
      </ol>
      <p class="aside">
        <strong>When not to worry.</strong> {whenNotToWorry}
      </p>
    </>
  );
}
