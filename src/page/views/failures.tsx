import type { Overview } from '../../admin/overview-routes.ts';
import type { Severity } from '../../detect/finding.ts';
import type { Group } from '../../storage/groups.ts';
import type { Listing } from '../../storage/listing.ts';
import { Choice, type ChoiceProps, chosen } from '../parts/choice.tsx';
import { Coverage, trafficOf } from '../parts/coverage.tsx';
import { GroupTable } from '../parts/group-table.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { Pager, paging } from '../parts/pager.tsx';
import { Title } from '../parts/title.tsx';
import { useLive } from '../state/api.ts';
import { param, setParams, withQuery } from '../state/route.ts';
import { counted, number, shortened } from '../text/format.ts';
import { CONFIRMATION_DELAY, SEVERITY_NAMES, TYPE_NAMES } from '../text/terms.ts';

const CHOICES: ChoiceProps[] = [
  { name: 'status', label: 'Status', options: { '': 'Any status', open: 'Open', resolved: 'Resolved' } },
  { name: 'severity', label: 'Severity', options: { '': 'Any severity', ...SEVERITY_NAMES } },
  { name: 'type', label: 'Type', options: { '': 'Any type', ...TYPE_NAMES } },
  {
    name: 'sort',
    label: 'Order',
    options: { '': 'Most urgent', last_seen: 'Last seen', count: 'Most frequent', tokens: 'Most tokens' },
  },
];
const PLACES = ['service', 'environment'];

function groupsPath(): string {
  const choices = Object.fromEntries(CHOICES.map(({ name, options }) => [name, chosen(name, options)]));
  const texts = Object.fromEntries(['search', ...PLACES].map((name) => [name, param(name)]));
  return withQuery('v1/groups', { ...choices, ...texts, sort: choices.sort || 'urgency', ...paging() });
}

function Filters() {
  return (
    <search class="filters">
      <input
        type="search"
        aria-label="Search"
        placeholder="Agent, service, workflow or trace"
        value={param('search')}
        onInput={(event) => setParams({ search: event.currentTarget.value }, { isTyped: true })}
      />
      {PLACES.filter(param).map((name) => (
        <button key={name} type="button" class="chip" onClick={() => setParams({ [name]: undefined })}>
          <span class="unseen">Remove the filter </span>
          {name}: {shortened(param(name), 24)} <span aria-hidden>×</span>
        </button>
      ))}
      {CHOICES.map((choice) => (
        <Choice key={choice.name} {...choice} />
      ))}
    </search>
  );
}

function Groups() {
  const path = groupsPath();
  const live = useLive<Listing<Group>>(path);
  return (
    <div class="card listing">
      <Filters />
      <Loaded live={live}>
        {({ items, total }) => (
          <>
            {items.length > 0 ? (
              <GroupTable groups={items} listing={`${path} ${live.isPlaceholderData}`} />
            ) : (
              <p class="none">
                No failures match. <a href="#/">Show all</a>
              </p>
            )}
            <Pager total={total} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Tiles({ open, resolved }: Overview) {
  const tile = (name: string, count: number, tone: string, filter: Record<string, string>) => (
    <a key={name} class={`card tile ${count > 0 ? tone : 'quiet'}`} href={withQuery('#/', filter)}>
      <strong>{number(count)}</strong> {name}
    </a>
  );
  return (
    <div class="tiles">
      {(Object.keys(SEVERITY_NAMES) as Severity[]).map((severity) =>
        tile(SEVERITY_NAMES[severity], open[severity], severity, { status: 'open', severity }),
      )}
      {tile('Resolved', resolved, 'good', { status: 'resolved' })}
    </div>
  );
}

function headlineOf(
  { open, suspected, spans_received, events_processed, blind_spot_count, rejected }: Overview,
  hasDetections: boolean,
): string {
  const alarms = open.critical + open.warning;
  if (alarms > 0) return `${counted(alarms, 'failure needs', 'failures need')} attention`;
  if (suspected > 0) return 'Something may be stuck';
  if (hasDetections) return 'Nothing needs attention';
  if (spans_received + events_processed === 0)
    return rejected > 0 ? 'All that has arrived was rejected' : 'Waiting for the first span';
  return blind_spot_count + rejected > 0 ? 'Nothing is stuck, as far as can be seen' : 'Nothing is stuck';
}

function Failures({ overview }: { overview: Overview }) {
  const { open, suspected, resolved, spans_received, events_processed, blind_spot_count, rejected } =
    overview;
  const hasDetections = open.critical + open.warning + open.info + resolved > 0;
  const hasTraffic = spans_received + events_processed + rejected > 0;
  return (
    <>
      <div class="intro">
        <Title>{headlineOf(overview, hasDetections)}</Title>
        <p>
          {hasTraffic || hasDetections
            ? trafficOf(overview)
            : 'The sidecar is listening. This page changes as soon as one arrives.'}
        </p>
      </div>
      {suspected > 0 && (
        <Notice tone="info">
          <strong>
            {counted(suspected, 'finding is', 'findings are')} suspected, and awaiting confirmation.
          </strong>{' '}
          {CONFIRMATION_DELAY}
        </Notice>
      )}
      {hasDetections ? (
        <>
          <Tiles {...overview} />
          {blind_spot_count > 0 && (
            <Notice tone="warning">
              Some failures may go unseen.{' '}
              <a href="#/sources">See {counted(blind_spot_count, 'blind spot')}</a>
            </Notice>
          )}
          {rejected > 0 && (
            <Notice tone="warning">
              {counted(rejected, 'request or event has', 'requests or events have')} been rejected since the
              sidecar started. <a href="#/sources">See why</a>
            </Notice>
          )}
          <Groups />
        </>
      ) : (
        <Coverage />
      )}
    </>
  );
}

export const FailuresView = () => (
  <Loaded live={useLive<Overview>('v1/overview')}>{(overview) => <Failures overview={overview} />}</Loaded>
);
