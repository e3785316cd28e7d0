import { effect, signal } from '@preact/signals';
import type { Overview } from '../../admin/overview-routes.ts';
import { challenge, isUnreachable, queries, useLive } from '../state/api.ts';
import { route } from '../state/route.ts';
import { recall, remember } from '../state/stored.ts';
import { keepToken, token } from '../state/token.ts';
import { compact } from '../text/format.ts';

const theme = signal(recall('localStorage', 'theme') ?? 'auto');
effect(() => {
  document.documentElement.dataset.theme = theme.value;
});

function chooseTheme(value: string): void {
  theme.value = value;
  remember('localStorage', 'theme', value);
}

function forgetToken(): void {
  keepToken(undefined, 'tab');
  void queries.resetQueries();
}

interface TabProps {
  section: string;
  name: string;
  count?: number;
  /** What it counts. */
  of?: string;
}

function Tab({ section, name, count = 0, of }: TabProps) {
  const shown = route.value.section;
  const isCurrent = section === (shown === 'groups' || shown === 'detections' ? '' : shown);
  return (
    <a href={`#/${section}`} aria-current={isCurrent ? 'page' : undefined}>
      {name}
      {count > 0 && (
        <span class="count" title={of}>
          {compact(count)}
          <span class="unseen"> {of}</span>
        </span>
      )}
    </a>
  );
}

export function Header() {
  const { data, error } = useLive<Overview>('v1/overview');
  const isSignedIn = token.value !== undefined && challenge.value === undefined;
  return (
    <header class="top">
      <span class="brand" title={data && `Version ${data.version}`}>
        <img src="icon.svg" alt="" width={24} height={24} />
        Tangle
      </span>
      <nav aria-label="Sections">
        <Tab
          section=""
          name="Failures"
          count={data && data.open.critical + data.open.warning}
          of="open alarms"
        />
        <Tab section="sources" name="Sources" count={data?.blind_spot_count} of="blind spots" />
        <Tab section="playbooks" name="Playbooks" />
      </nav>
      <div class="tools">
        {isUnreachable.value && <span class="pulse warning">Offline</span>}
        {!isUnreachable.value && data && !error && <span class="pulse good">Live</span>}
        {isSignedIn && (
          <button type="button" class="small" onClick={forgetToken}>
            Forget token
          </button>
        )}
        <select
          class="small"
          aria-label="Theme"
          value={theme.value}
          onChange={(event) => chooseTheme(event.currentTarget.value)}
        >
          <option value="auto">System theme</option>
          <option value="light">Light theme</option>
          <option value="dark">Dark theme</option>
        </select>
      </div>
    </header>
  );
}
