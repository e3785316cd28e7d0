import { useRef } from 'preact/hooks';
import type { Detection } from '../../detections/detection.ts';
import { detectionHref } from '../state/route.ts';
import { useSteadyRows } from '../state/steady-rows.ts';
import { compact } from '../text/format.ts';
import { Ago } from './ago.tsx';
import { StatusBadge } from './badges.tsx';

export function DetectionTable({ detections, listing }: { detections: Detection[]; listing: string }) {
  const table = useRef<HTMLTableElement>(null);
  return (
    <table ref={table} aria-label="Detections">
      <thead>
        <tr>
          <th>Status</th>
          <th>Workflow</th>
          <th class="figure">Tokens wasted</th>
          <th class="figure">Detected</th>
        </tr>
      </thead>
      <tbody>
        {useSteadyRows(detections, listing, table).map(
          ({ id, status, workflow_id, summary, tokens, detected_at }) => (
            <tr key={id} class={status === 'resolved' ? 'over' : undefined}>
              <td class="lead">
                <StatusBadge status={status} />
              </td>
              <td class="subject">
                <a class="cover" href={detectionHref(id)}>
                  <strong>{workflow_id}</strong>
                </a>
                <p>{summary}</p>
              </td>
              <td class="figure" data-label="Tokens wasted">
                {tokens ? compact(tokens) : null}
              </td>
              <td class="figure" data-label="Detected">
                <Ago time={detected_at} />
              </td>
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
