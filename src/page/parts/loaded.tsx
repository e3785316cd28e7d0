import type { ComponentChildren } from 'preact';
import type { Live } from '../state/api.ts';
import { Notice } from './notice.tsx';

interface LoadedProps<Answer> {
  live: Live<Answer>;
  /** In place of the error, for a 404. */
  missing?: ComponentChildren;
  children: (answer: Answer) => ComponentChildren;
}

/** Shows an answer once there is one. It stays while the sidecar is away, and goes if the sidecar refuses. */
export function Loaded<Answer>({ live: { data, error }, missing, children }: LoadedProps<Answer>) {
  if (error?.status === 404 && missing) return missing;
  if (error?.status)
    return (
      <Notice tone="critical" isAlert>
        <strong>The sidecar answered {error.status}:</strong> {error.message}
      </Notice>
    );
  return data === undefined ? <p class="loading">Loading…</p> : children(data);
}
