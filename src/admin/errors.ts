import type * as z from 'zod';
import { REFUSALS, type Refusal } from '../otlp/outcome.ts';

/** Thrown by a route, and answered with its status and message. */
export class ApiError extends Error {
  readonly statusCode: number;

  constructor({ kind, message }: Refusal) {
    super(message);
    this.statusCode = REFUSALS[kind].http;
  }
}

export const describeIssues = ({ issues }: z.ZodError): string =>
  issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message)).join('; ');

export function parseOrRefuse<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  throw new ApiError({ kind: 'invalid', message: describeIssues(result.error) });
}
