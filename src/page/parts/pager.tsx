import { param, setParams } from '../state/route.ts';
import { number } from '../text/format.ts';

const PAGE_SIZE = 25;

function currentPage(): number {
  const page = Number(param('page'));
  return Number.isInteger(page) && page > 0 && page < 1e9 ? page : 1;
}

/** The API's parameters for the page that the address names. */
export const paging = () => ({ limit: String(PAGE_SIZE), offset: String((currentPage() - 1) * PAGE_SIZE) });

export function Pager({ total }: { total: number }) {
  const page = currentPage();
  const last = Math.max(1, Math.ceil(total / PAGE_SIZE));
  if (last === 1 && page === 1) return null;
  // A button that is really disabled would drop the focus at the last page.
  const step = (name: string, to: number) => {
    const isBeyond = to < 1 || to > last;
    return (
      <button
        type="button"
        class="small"
        aria-disabled={isBeyond}
        onClick={() => isBeyond || setParams({ page: String(to) })}
      >
        {name}
      </button>
    );
  };
  return (
    <nav class="pager" aria-label="Pages">
      <span aria-live="polite">
        Page {number(page)} of {number(last)}
      </span>
      {step('Previous', Math.min(page - 1, last))}
      {step('Next', page + 1)}
    </nav>
  );
}
