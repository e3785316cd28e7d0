import { useEffect, useRef, useState } from 'preact/hooks';
import { Notice } from '../parts/notice.tsx';
import { Title } from '../parts/title.tsx';
import { challenge, queries } from '../state/api.ts';
import { keepToken, token } from '../state/token.ts';

/** @param reason the API's own words, which say whether it wants a token or a certificate */
export function SignInView({ reason }: { reason: string }) {
  const field = useRef<HTMLInputElement>(null);
  const [isLasting, setLasting] = useState(false);
  useEffect(() => field.current?.focus(), []);

  function submit(event: Event): void {
    event.preventDefault();
    keepToken(field.current?.value.trim(), isLasting ? 'browser' : 'tab');
    challenge.value = undefined;
    void queries.resetQueries();
  }

  if (reason.includes('certificate'))
    return (
      <div class="blank">
        <Title>This sidecar needs a certificate</Title>
        <p>Install one in your browser and load this page again: {reason}.</p>
      </div>
    );
  return (
    <form class="card sign-in" onSubmit={submit}>
      <Title>This sidecar needs a token</Title>
      <p class="muted">
        Use <code>auth.admin_token</code>. If none is set, <code>auth.token</code> lets you look, and not act.
      </p>
      {token.value !== undefined && (
        <Notice tone="critical" isAlert>
          That token was not accepted.
        </Notice>
      )}
      <label class="field">
        Token
        {/* It has no name, so that no form could ever put it into an address. */}
        <input
          ref={field}
          type="password"
          autocomplete="current-password"
          required
          pattern="[ -~]+"
          title="Printable ASCII"
        />
      </label>
      <label class="check">
        <input
          type="checkbox"
          checked={isLasting}
          onChange={(event) => setLasting(event.currentTarget.checked)}
        />
        Remember it in this browser, and not only in this tab
      </label>
      <button type="submit" class="primary">
        Continue
      </button>
    </form>
  );
}
