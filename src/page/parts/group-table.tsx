import { useRef } from 'preact/hooks';
import type { Group } from '../../storage/groups.ts';
import { detectionHref, groupHref, hrefWith } from '../state/route.ts';
import { useSteadyRows } from '../state/steady-rows.ts';
import { compact, membersOf, nameList, number } from '../text/format.ts';
import { TYPE_NAMES } from '../text/terms.ts';
import { Ago } from './ago.tsx';
import { SeverityBadge } from './badges.tsx';

/** Of its latest detections, one that is still open speaks for it best. */
export const exampleOf = ({ examples }: Group) =>
  examples.find(({ status }) => status === 'confirmed') ?? examples[0];

function GroupRow({ group }: { group: Group }) {
  const { id, type, severity, signature, service, environment, count, open, tokens } = group;
  const latest = exampleOf(group);
  return (
    <tr class={open === 0 ? 'over' : undefined}>
      <td class="lead">
        <SeverityBadge severity={severity} isOver={open === 0} />
      </td>
      <td class="subject">
        <a class="cover" href={count === 1 && latest ? detectionHref(latest.id) : groupHref(id)}>
          <strong>{TYPE_NAMES[type]}</strong> {nameList(membersOf(signature))}
        </a>
        <p>{latest?.summary}</p>
      </td>
      <td class="place" data-label="Service">
        {service && <a href={hrefWith({ service })}>{service}</a>}
        {environment && (
          <a class="muted" href={hrefWith({ environment })}>
            {environment}
          </a>
        )}
      </td>
      <td class="figure" data-label="Open">
        {open > 0 ? <strong>{number(open)}</strong> : 0}
      </td>
      <td class="figure" data-label="Count">
        {number(count)}
      </td>
      <td class="figure" data-label="Tokens wasted">
        {tokens > 0 && compact(tokens)}
      </td>
      <td class="figure" data-label="First seen">
        <Ago time={group.first_seen} />
      </td>
      <td class="figure" data-label="Last seen">
        <Ago time={group.last_seen} />
      </td>
    </tr>
  );
}

export function GroupTable({ groups, listing }: { groups: Group[]; listing: string }) {
  const table = useRef<HTMLTableElement>(null);
  return (
    <table ref={table} aria-label="Failure groups">
      <thead>
        <tr>
          <th>Severity</th>
          <th>Failure</th>
          <th>Service</th>
          {['Open', 'Count', 'Tokens wasted', 'First seen', 'Last seen'].map((name) => (
            <th key={name} class="figure">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {useSteadyRows(groups, listing, table).map((group) => (
          <GroupRow key={group.id} group={group} />
        ))}
      </tbody>
    </table>
  );
}
