import type { ShownDetection } from '../../admin/shown-detection.ts';
import { Actions } from '../detection/actions.tsx';
import { Attempts } from '../detection/attempts.tsx';
import { AgentGraph } from '../detection/graph.tsx';
import { Timeline } from '../detection/timeline.tsx';
import { Ago } from '../parts/ago.tsx';
import { StatusBadge } from '../parts/badges.tsx';
import { Card } from '../parts/card.tsx';
import { Identifier } from '../parts/copy.tsx';
import { Hero } from '../parts/hero.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Fixes } from '../parts/playbook.tsx';
import { Silence } from '../parts/silence.tsx';
import { Title } from '../parts/title.tsx';
import { useLive } from '../state/api.ts';
import { groupHref } from '../state/route.ts';
import { number, shortened } from '../text/format.ts';
import { mayHaveMoreLaps } from '../text/laps.ts';
import { PLAYBOOKS } from '../text/playbooks.ts';
import { CERTAINTY_NAMES } from '../text/terms.ts';

const MAX_SUMMARY_LENGTH = 400;

function Trace({ id, url }: { id: string; url: string | null }) {
  return url ? (
    <a href={url} target="_blank" rel="noreferrer">
      Open the trace <span aria-hidden>↗</span>
    </a>
  ) : (
    <>
      <Identifier text={id} what="the trace id" />
      <small class="muted">
        Set <code>admin.trace_url</code> for a link.
      </small>
    </>
  );
}

function Details({ detection }: { detection: ShownDetection }) {
  const { type, status, summary, laps, tokens, workflow_id, trace_id, trace_url } = detection;
  const figures = {
    Detected: <Ago time={detection.detected_at} />,
    Laps: laps > 0 && `${mayHaveMoreLaps(detection) ? 'At least ' : ''}${number(laps)}`,
    'Tokens wasted': tokens && number(tokens),
    'Known by': CERTAINTY_NAMES[detection.certainty],
    Workflow: workflow_id !== trace_id && <Identifier text={workflow_id} what="the workflow id" />,
    Trace: trace_id && <Trace id={trace_id} url={trace_url} />,
  };
  return (
    <>
      <nav class="crumbs" aria-label="Breadcrumb">
        <a href="#/">Failures</a>
        {status !== 'suspected' && <a href={groupHref(detection.group_id)}>All like this</a>}
        <span>Detection</span>
      </nav>
      <Hero
        subject={detection}
        isOver={status === 'resolved'}
        badge={<StatusBadge status={status} />}
        figures={figures}
      >
        <p class="summary">{shortened(summary, MAX_SUMMARY_LENGTH)}</p>
        {status !== 'resolved' && <p class="muted">{PLAYBOOKS[type].meaning}</p>}
      </Hero>
      <div class="split">
        <AgentGraph detection={detection} />
        <Actions detection={detection} />
        <div class="stack">
          <Timeline detection={detection} />
          <Attempts detection={detection} />
          <Silence subject={detection} />
        </div>
        <div class="stack">
          <Card title="Playbook">
            <Fixes type={type} />
          </Card>
        </div>
      </div>
    </>
  );
}

const GONE = (
  <div class="blank">
    <Title>This detection is not here</Title>
    <p>
      Either retention has deleted it, or it was a suspicion that a late span disproved, or another replica
      has it.
    </p>
    <a href="#/">See all failures</a>
  </div>
);

export const DetectionView = ({ id }: { id: string }) => (
  <Loaded live={useLive<ShownDetection>(`v1/detections/${id}`)} missing={GONE}>
    {(detection) => <Details detection={detection} />}
  </Loaded>
);
