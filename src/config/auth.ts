import * as z from 'zod';
import { fileText } from './files.ts';
import * as value from './values.ts';

export interface Tokens {
  token?: string | undefined;
  admin_token?: string | undefined;
}

const EXPECTED = 'expected none, or a token';

const tokenFile = fileText.pipe(
  z.string().regex(value.PRINTABLE, 'must hold the token alone, as one line of printable ASCII text'),
);

const tokens = z.strictObject({
  token: value.headerValue.optional(),
  token_file: tokenFile.optional(),
  admin_token: value.headerValue.optional(),
  admin_token_file: tokenFile.optional(),
});

/** A token from a file comes out as one that was written in place. */
export const auth = z
  .union([z.literal('none'), tokens], { error: EXPECTED })
  .transform((given, context): 'none' | Tokens => {
    if (given === 'none') return given;
    const refuse = (message: string, ...path: string[]): void =>
      context.addIssue({ code: 'custom', path, message });
    const [token, admin_token] = (['token', 'admin_token'] as const).map((key) => {
      const fromFile = given[`${key}_file`];
      if (given[key] && fromFile) refuse(`set this or ${key}, not both`, `${key}_file`);
      return given[key] ?? fromFile;
    });
    if (token === undefined && admin_token === undefined) refuse(EXPECTED);
    else if (token === admin_token) {
      const key = given.admin_token ? 'admin_token' : 'admin_token_file';
      refuse('must differ from token, which applications hold', key);
    }
    return { token, admin_token };
  });

export type Auth = z.output<typeof auth> | undefined;

export const tokensOf = (auth: Auth): Tokens => (typeof auth === 'object' ? auth : {});
