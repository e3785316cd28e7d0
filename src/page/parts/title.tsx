import { useEffect, useRef } from 'preact/hooks';
import { visit } from '../state/route.ts';

/** A view's heading. It names the tab, and takes the focus after a link, as a new page would. */
export function Title({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${children} · Tangle`;
  }, [children]);
  useEffect(() => {
    if (!visit.hasNavigated || document.activeElement?.closest('main')) return;
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}
