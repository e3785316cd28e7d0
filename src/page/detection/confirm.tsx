import { useEffect, useId, useRef } from 'preact/hooks';

interface ConfirmProps {
  /** Words on the button that goes ahead. */
  deed: string;
  consequence: string;
  onAnswer(isConfirmed: boolean): void;
}

/** The browser's own dialog traps the focus, gives it back, and closes on Escape. */
export function Confirm({ deed, consequence, onAnswer }: ConfirmProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class="card"
      aria-labelledby={`${id}-title`}
      aria-describedby={id}
      onClose={(event) => onAnswer(event.currentTarget.returnValue === 'yes')}
    >
      <h2 id={`${id}-title`}>{deed}?</h2>
      <p id={id}>{consequence}</p>
      <div class="buttons">
        <button type="button" onClick={() => dialog.current?.close()}>
          Go back
        </button>
        <button type="button" class="danger" onClick={() => dialog.current?.close('yes')}>
          {deed}
        </button>
      </div>
    </dialog>
  );
}
