// https://spec.openapis.org/oas/v3.1.1.html
import * as z from 'zod';
import { VERSION } from '../../support/version.ts';
import { ANSWERS } from './answers.ts';
import { OPERATIONS, type Operation } from './operations.ts';

const referenceTo = (name: string): string => `#/components/schemas/${name}`;
const inJson = (schema: object): object => ({ 'application/json': { schema } });

// As input, an object may have further fields, which lets later versions add some to their answers.
function schemaOf(type: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io: 'input' });
  return schema;
}

function answerSchemas(): object {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(ANSWERS)) registry.add(schema, { id });
  const { schemas } = z.toJSONSchema(registry, { io: 'input', uri: referenceTo });
  return Object.fromEntries(
    Object.entries(schemas).map(([name, { $schema: _, $id: _id, ...rest }]) => [name, rest]),
  );
}

function parametersOf(place: string, fields: z.ZodObject | undefined): object[] {
  const { properties = {}, required = [] } = fields ? schemaOf(fields) : {};
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

function describe(operationId: string, operation: Operation): object {
  const { route, summary, query, headers, body, status = 200, answer, texts = [], needsNoToken } = operation;
  const inPath = z.object(
    Object.fromEntries(route.matchAll(/{(\w+)}/g).map(([, name]) => [name, z.string()])),
  );
  const content = {
    ...(answer && inJson({ $ref: referenceTo(answer) })),
    ...Object.fromEntries(texts.map((type) => [type, { schema: { type: 'string' } }])),
  };
  return {
    operationId,
    summary,
    parameters: [
      ...parametersOf('path', inPath),
      ...parametersOf('query', query),
      ...parametersOf('header', headers),
    ],
    ...(body && { requestBody: { required: true, content: inJson(schemaOf(body)) } }),
    responses: {
      [status]: { description: 'Success', content },
      default: {
        description: 'A refusal. After a 503, try again.',
        content: inJson({ $ref: referenceTo(needsNoToken && answer ? answer : 'Error') }),
      },
    },
    ...(needsNoToken && { security: [] }),
  };
}

const paths = new Map<string, Record<string, object>>();
for (const [id, operation] of Object.entries(OPERATIONS)) {
  const [method = '', path = ''] = operation.route.split(' ');
  paths.getOrInsert(path, {})[method] = describe(id, operation);
}

export const document = {
  openapi: '3.1.1',
  info: { title: 'tangle-sidecar', version: VERSION, description: 'The REST API on the admin port.' },
  // Relative to this document, so that it holds behind a proxy too.
  servers: [{ url: '.' }],
  security: [{}, { token: [] }],
  paths: Object.fromEntries(paths),
  components: {
    schemas: answerSchemas(),
    securitySchemes: {
      token: {
        type: 'http',
        scheme: 'bearer',
        description:
          'auth.admin_token. auth.token sends events, and reads if there is no other, but never acts.',
      },
    },
  },
};
