// A browser may refuse its storage. The page then works as before, and remembers nothing.
type Place = 'sessionStorage' | 'localStorage';

/** Several sidecars may share an origin, each under its own path. */
const keyOf = (name: string): string => `tangle ${location.pathname} ${name}`;

export function recall(place: Place, name: string): string | undefined {
  try {
    return window[place].getItem(keyOf(name)) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(place: Place, name: string, value: string | undefined): void {
  try {
    if (value === undefined) window[place].removeItem(keyOf(name));
    else window[place].setItem(keyOf(name), value);
  } catch {
    // It holds until the page is left.
  }
}
