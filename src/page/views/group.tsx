import type { Detection } from '../../detections/detection.ts';
import type { Group } from '../../storage/groups.ts';
import type { Listing } from '../../storage/listing.ts';
import { Ago } from '../parts/ago.tsx';
import { Card } from '../parts/card.tsx';
import { Choice, chosen } from '../parts/choice.tsx';
import { DetectionTable } from '../parts/detection-table.tsx';
import { exampleOf } from '../parts/group-table.tsx';
import { Hero } from '../parts/hero.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Pager, paging } from '../parts/pager.tsx';
import { Fixes } from '../parts/playbook.tsx';
import { Silence } from '../parts/silence.tsx';
import { Title } from '../parts/title.tsx';
import { useLive } from '../state/api.ts';
import { detectionHref, withQuery } from '../state/route.ts';
import { membersOf, nameList, number } from '../text/format.ts';
import { PLAYBOOKS } from '../text/playbooks.ts';

const STATUSES = { '': 'Any status', confirmed: 'Open', resolved: 'Resolved' };

function Detections({ id }: { id: string }) {
  const path = withQuery('v1/detections', {
    group_id: id,
    status: chosen('status', STATUSES) || 'all',
    ...paging(),
  });
  const live = useLive<Listing<Detection>>(path);
  return (
    <Card title="Detections" aside={<Choice name="status" label="Status" options={STATUSES} />}>
      <Loaded live={live}>
        {({ items, total }) => (
          <>
            {items.length > 0 ? (
              <DetectionTable detections={items} listing={`${path} ${live.isPlaceholderData}`} />
            ) : (
              <p class="none">There are none here.</p>
            )}
            <Pager total={total} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Details({ group }: { group: Group }) {
  const { id, type, signature, open, count, tokens, first_seen, last_seen } = group;
  const example = exampleOf(group);
  const agents = membersOf(signature);
  const badge = (
    <span class={`badge ${open > 0 ? 'outlined' : 'good'}`}>
      {open > 0 ? `${number(open)} open` : 'All resolved'}
    </span>
  );
  const figures = {
    Count: number(count),
    'Tokens wasted': tokens > 0 && number(tokens),
    'First seen': <Ago time={first_seen} />,
    'Last seen': <Ago time={last_seen} />,
    [example?.status === 'confirmed' ? 'Latest open' : 'Latest']: example && (
      <a href={detectionHref(example.id)}>See its graph and actions</a>
    ),
  };
  return (
    <>
      <nav class="crumbs" aria-label="Breadcrumb">
        <a href="#/">Failures</a>
        <span>Group</span>
      </nav>
      <Hero subject={group} suffix="s" isOver={open === 0} badge={badge} figures={figures}>
        <p class="summary">{nameList(agents)}</p>
        <p class="muted">{PLAYBOOKS[type].meaning}</p>
      </Hero>
      <div class="split">
        <div class="stack">
          <Detections id={id} />
        </div>
        <div class="stack">
          <Card title="Playbook">
            <Fixes type={type} />
          </Card>
          <Silence subject={{ ...group, agents, tool: null }} />
        </div>
      </div>
    </>
  );
}

const GONE = (
  <div class="blank">
    <Title>This group is not here</Title>
    <p>Either retention has deleted its detections, or another replica has them.</p>
    <a href="#/">See all failures</a>
  </div>
);

export const GroupView = ({ id }: { id: string }) => (
  <Loaded live={useLive<Group>(`v1/groups/${id}`)} missing={GONE}>
    {(group) => <Details group={group} />}
  </Loaded>
);
