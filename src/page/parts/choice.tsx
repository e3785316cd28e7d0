import { param, setParams } from '../state/route.ts';

export interface ChoiceProps {
  /** Of the parameter in the address. */
  name: string;
  label: string;
  /** By value, with '' for when the parameter is absent. */
  options: Record<string, string>;
}

/** A parameter's value if it is one of those offered, since an address may have been mistyped. */
export const chosen = (name: string, options: object): string =>
  Object.hasOwn(options, param(name)) ? param(name) : '';

export const Choice = ({ name, label, options }: ChoiceProps) => (
  <select
    aria-label={label}
    value={chosen(name, options)}
    onChange={(event) => setParams({ [name]: event.currentTarget.value })}
  >
    {Object.entries(options).map(([value, text]) => (
      <option key={value} value={value}>
        {text}
      </option>
    ))}
  </select>
);
