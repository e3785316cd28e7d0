import { useEffect, useState } from 'preact/hooks';

const FEEDBACK_MS = 2000;

async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // Plain HTTP beyond loopback, as is usual inside a cluster, has only the older way.
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', fill);
  const isCopied = document.execCommand('copy');
  document.removeEventListener('copy', fill);
  if (!isCopied) throw new Error('the browser refused to copy');
}

/** @param what completes "Copy …" for those who cannot see what is beside it */
export function CopyButton({ text, what }: { text: string; what: string }) {
  const [feedback, setFeedback] = useState('');
  useEffect(() => {
    const timer = setTimeout(setFeedback, FEEDBACK_MS, '');
    return () => clearTimeout(timer);
  }, [feedback]);
  const onClick = () =>
    copy(text).then(
      () => setFeedback('Copied'),
      () => setFeedback('Not copied'),
    );
  return (
    <button type="button" class="small" onClick={onClick}>
      <span aria-live="polite">{feedback || 'Copy'}</span>
      <span class="unseen"> {what}</span>
    </button>
  );
}

export const Snippet = ({ text, what }: { text: string; what: string }) => (
  <div class="snippet">
    <pre>{text}</pre>
    <CopyButton text={text} what={what} />
  </div>
);

export const Identifier = ({ text, what }: { text: string; what: string }) => (
  <span class="identifier">
    <code title={text}>{text}</code>
    <CopyButton text={text} what={what} />
  </span>
);
