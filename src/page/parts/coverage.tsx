import type { Overview, SourceListing } from '../../admin/overview-routes.ts';
import type { BlindSpot } from '../../detections/blind-spots.ts';
import type { SeenService } from '../../detections/sources.ts';
import { useLive } from '../state/api.ts';
import { counted } from '../text/format.ts';
import { BLINDNESS_NAMES, DIALECT_NAMES } from '../text/terms.ts';
import { Ago } from './ago.tsx';
import { Card } from './card.tsx';
import { Loaded } from './loaded.tsx';
import { Rejected } from './rejected.tsx';
import { SetUp } from './set-up.tsx';

const MAX_SERVICES_NAMED = 12;
const UNNAMED = 'unnamed service';

export const trafficOf = ({ spans_received, events_processed, active_workflows }: Overview): string =>
  `${counted(spans_received, 'span')} and ${counted(events_processed, 'agent event')} since the sidecar started. ${counted(active_workflows, 'workflow is', 'workflows are')} active.`;

function BlindSpots({ spots }: { spots: BlindSpot[] }) {
  return (
    <Card title="Blind spots">
      <ul class="entries">
        {[...Map.groupBy(spots, ({ reason }) => reason)].map(([reason, alike]) => {
          const services = alike.flatMap(({ service }) => service ?? []);
          const unnamed = services.length - MAX_SERVICES_NAMED;
          return (
            <li key={reason}>
              <div class="entry-head">
                <span class="badge warning">{BLINDNESS_NAMES[reason]}</span>
                <strong>{services.slice(0, MAX_SERVICES_NAMED).join(', ')}</strong>
                {unnamed > 0 && `and ${counted(unnamed, 'other')}`}
                <span class="muted when">
                  {counted(
                    alike.reduce((sum, { spans }) => sum + spans, 0),
                    'span',
                  )}
                </span>
              </div>
              <p>{alike[0]?.remedy}</p>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

function Services({ services, spots }: { services: SeenService[]; spots: BlindSpot[] }) {
  const spotsOf = Map.groupBy(spots, ({ service }) => service);
  return (
    <Card title="Services">
      <table aria-label="Services">
        <thead>
          <tr>
            <th>Service</th>
            <th>Dialects</th>
            <th>Blind spots</th>
            <th class="figure">Last seen</th>
          </tr>
        </thead>
        <tbody>
          {services.map(({ service, dialects, last_seen }) => (
            <tr key={service ?? ''}>
              <td class="service">
                {service === null ? <span class="muted">{UNNAMED}</span> : <strong>{service}</strong>}
              </td>
              <td data-label="Dialects">
                {dialects.map((name) => DIALECT_NAMES[name] ?? name).join(', ') || 'None'}
              </td>
              <td data-label="Blind spots">
                {spotsOf.get(service)?.map(({ reason }) => (
                  <span key={reason} class="badge warning">
                    {BLINDNESS_NAMES[reason]}
                  </span>
                )) ?? <span class="muted">None</span>}
              </td>
              <td class="figure" data-label="Last seen">
                <Ago time={last_seen} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}

/** What the sidecar sees, what it does not, and how to show it more. */
export const Coverage = () => (
  <Loaded live={useLive<SourceListing>('v1/sources')}>
    {({ services, blind_spots, rejections, receivers }) => (
      <>
        {rejections.length > 0 && <Rejected rejections={rejections} />}
        {blind_spots.length > 0 && <BlindSpots spots={blind_spots} />}
        {services.length > 0 && <Services services={services} spots={blind_spots} />}
        <SetUp receivers={receivers} />
      </>
    )}
  </Loaded>
);
