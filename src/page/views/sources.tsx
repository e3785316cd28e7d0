import type { Overview } from '../../admin/overview-routes.ts';
import { Coverage, trafficOf } from '../parts/coverage.tsx';
import { Title } from '../parts/title.tsx';
import { useLive } from '../state/api.ts';

export function SourcesView() {
  const { data } = useLive<Overview>('v1/overview');
  return (
    <>
      <div class="intro">
        <Title>Sources</Title>
        <p>{data && trafficOf(data)}</p>
      </div>
      <Coverage />
    </>
  );
}
