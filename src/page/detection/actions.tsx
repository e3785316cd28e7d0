import { useMutation } from '@tanstack/preact-query';
import { useRef, useState } from 'preact/hooks';
import type { Prospects } from '../../admin/prospect-routes.ts';
import type { Detection, ResolverAttempt } from '../../detections/detection.ts';
import { Ago } from '../parts/ago.tsx';
import { Card } from '../parts/card.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Notice } from '../parts/notice.tsx';
import { post, queries, type RequestError, useLive } from '../state/api.ts';
import { between, sentence } from '../text/format.ts';
import { PLAYBOOKS } from '../text/playbooks.ts';
import { CONFIRMATION_DELAY, OUTCOME_NAMES, RESOLUTION_CAUSES } from '../text/terms.ts';
import { Confirm } from './confirm.tsx';
import { type Offer, obstacleOf, offersFor } from './offers.ts';

/** This asks the workflow's detector thread, which has better things to do. */
const PROSPECTS_REFRESH_MS = 15_000;

async function act(id: string, action: Offer['action']): Promise<ResolverAttempt | null> {
  if (action !== 'dismiss') return post(`v1/detections/${id}/actions`, { type: action });
  await post(`v1/detections/${id}/dismiss`, {});
  return null;
}

function Refusal({ error: { status, message } }: { error: RequestError }) {
  if (status === 0)
    return <Notice tone="warning">No answer came. See what has been tried before you ask again.</Notice>;
  return (
    <Notice tone="critical">
      <strong>Refused:</strong> {message}.{' '}
      {status === 403 &&
        message.includes('admin_token') &&
        'Set it in the configuration, and give it to this page.'}
    </Notice>
  );
}

interface OffersProps {
  detection: Detection;
  isBusy: boolean;
  onChoose(action: Offer['action']): void;
}

function Offers({ detection, isBusy, onChoose }: OffersProps) {
  const live = useLive<Prospects>(`v1/detections/${detection.id}/prospects`, {
    refreshMs: PROSPECTS_REFRESH_MS,
  });
  const [asked, setAsked] = useState<Offer>();
  const choose = (offer: Offer): void => {
    if (!isBusy) offer.consequence ? setAsked(offer) : onChoose(offer.action);
  };
  return (
    <Loaded live={live}>
      {(prospects) => (
        <>
          <p>
            {prospects.forgotten
              ? 'Its workflow has been silent for so long that it is forgotten. Dismiss it once you have dealt with the run.'
              : PLAYBOOKS[detection.type].now}
          </p>
          <div class="buttons">
            {offersFor(detection, prospects).map((offer, at) => (
              <button
                key={offer.action}
                type="button"
                class={at === 0 ? 'primary' : undefined}
                disabled={!offer.isPossible}
                aria-disabled={isBusy}
                onClick={() => choose(offer)}
              >
                {offer.label}
              </button>
            ))}
          </div>
          {obstacleOf(prospects) && (
            <p class="aside">
              <strong>Why buttons are off:</strong> {obstacleOf(prospects)}
            </p>
          )}
          {asked?.consequence && (
            <Confirm
              deed={asked.label}
              consequence={asked.consequence}
              onAnswer={(isConfirmed) => {
                setAsked(undefined);
                if (isConfirmed) onChoose(asked.action);
              }}
            />
          )}
        </>
      )}
    </Loaded>
  );
}

export function Actions({ detection }: { detection: Detection }) {
  const { id, status, detected_at, resolved_at, resolution } = detection;
  const {
    mutate,
    isPending,
    data: attempt,
    error,
  } = useMutation<ResolverAttempt | null, RequestError, Offer['action']>({
    mutationFn: (action) => act(id, action),
    onSettled: () => void queries.invalidateQueries(),
  });
  const outcome = useRef<HTMLDivElement>(null);
  const choose = (action: Offer['action']): void => {
    // The buttons go when the detection resolves, and would drop the focus.
    outcome.current?.focus();
    mutate(action);
  };
  return (
    <Card title="What to do">
      {status === 'suspected' && <p>Nothing yet. {CONFIRMATION_DELAY}</p>}
      {status === 'confirmed' && <Offers detection={detection} isBusy={isPending} onChoose={choose} />}
      {resolved_at && resolution && (
        <p>
          <strong>
            Nothing: it resolved <Ago time={resolved_at} />
          </strong>
          , {between(detected_at, resolved_at)} after it was detected. {RESOLUTION_CAUSES[resolution]}
        </p>
      )}
      <div ref={outcome} role="status" tabIndex={-1}>
        {isPending && <Notice tone="info">Waiting for the answer…</Notice>}
        {error && <Refusal error={error} />}
        {attempt && (
          <Notice tone={attempt.outcome === 'succeeded' ? 'good' : 'warning'}>
            <strong>{OUTCOME_NAMES[attempt.outcome]}.</strong> {sentence(attempt.detail)}
          </Notice>
        )}
      </div>
    </Card>
  );
}
