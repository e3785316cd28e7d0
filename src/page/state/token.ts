import { signal } from '@preact/signals';
import { recall, remember } from './stored.ts';

export const token = signal(recall('sessionStorage', 'token') ?? recall('localStorage', 'token'));

export function keepToken(value: string | undefined, scope: 'tab' | 'browser'): void {
  remember('sessionStorage', 'token', scope === 'tab' ? value : undefined);
  remember('localStorage', 'token', scope === 'browser' ? value : undefined);
  token.value = value;
}
