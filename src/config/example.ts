import { stringify } from 'yaml';
import * as z from 'zod';
import { configSchema } from './schema.ts';

const HEADER = `# Every key is optional, and is shown with its default. What is commented out is an example.
# A value may hold \${env:NAME}, \${env:NAME:-default} or \${file:PATH}. See docs/configuration.md.
# Generated from src/config/schema.ts by "npm run example-config".`;

/** The text of config.example.yaml. */
export function exampleConfig(): string {
  const blocks = Object.entries(configSchema.shape).map(([key, schema]) => linesOf(key, schema).join('\n'));
  return `${[HEADER, ...blocks].join('\n\n')}\n`;
}

function linesOf(key: string, schema: z.ZodType): string[] {
  const yamlOf = (value: unknown): string[] =>
    stringify({ [key]: value })
      .trimEnd()
      .split('\n');
  const comment = (line: string): string => `# ${line}`;
  const { description, example } = schema.meta() ?? {};
  const lines = description ? [comment(description)] : [];
  if (schema instanceof z.ZodPrefault) {
    const inner = schema.unwrap();
    if (inner instanceof z.ZodObject) {
      const children = Object.entries(inner.shape).flatMap(([name, child]) => linesOf(name, child));
      return [...lines, `${key}:`, ...children.map((line) => `  ${line}`)];
    }
    lines.push(...yamlOf(schema.def.defaultValue));
  }
  return example === undefined ? lines : [...lines, ...yamlOf(example).map(comment)];
}
