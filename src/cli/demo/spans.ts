import { randomBytes } from 'node:crypto';
import type { Act, Scenario } from './scenarios.ts';

const ACT_MS = 1730;
const TOKENS = { prompt: 900, perAct: 160, answer: 120 };

type Values = Record<string, string | number | undefined>;

interface Sketch {
  name: string;
  values: Values;
  error?: string;
}

const attributesOf = (values: Values): object[] =>
  Object.entries(values).flatMap(([key, value]) =>
    value ? { key, value: typeof value === 'number' ? { intValue: value } : { stringValue: value } } : [],
  );

/** A prompt grows with its history, which is what makes a loop costly. */
const modelCall = (agent: string, part: object, at: number): Sketch => ({
  name: 'chat',
  values: {
    'gen_ai.operation.name': 'chat',
    'gen_ai.agent.name': agent,
    'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts: [part] }]),
    'gen_ai.usage.input_tokens': TOKENS.prompt + TOKENS.perAct * at,
    'gen_ai.usage.output_tokens': TOKENS.answer,
  },
});

function sketchesOf([agent, type, target, detail]: Act, at: number): Sketch[] {
  if (type === 'says') return [modelCall(agent, { type: 'text', content: detail }, at)];
  if (type === 'fails') {
    const call = { type: 'tool_call', id: `call_${at}`, name: target, arguments: { latest: true } };
    const values = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.agent.name': agent,
      'gen_ai.tool.name': target,
      'gen_ai.tool.call.id': call.id,
      'gen_ai.tool.call.arguments': JSON.stringify(call.arguments),
    };
    return [modelCall(agent, call, at), { name: `execute_tool ${target}`, values, error: detail }];
  }
  const values = {
    'tangle.agent.id': agent,
    'tangle.event.type': type,
    'tangle.target.agent': target,
    [type === 'send' ? 'tangle.message.hash' : 'tangle.resource']: detail,
  };
  return [{ name: type, values }];
}

/** An OTLP/JSON request with one trace, which has run until now. */
export function requestOf({ workflow, service, acts }: Scenario): object {
  const [traceId, parentSpanId] = [16, 8].map((bytes) => randomBytes(bytes).toString('hex'));
  const sketches = acts.flatMap(sketchesOf);
  const start = Date.now() - sketches.length * ACT_MS;
  const spans = sketches.map(({ name, values, error }, at) => ({
    traceId,
    spanId: randomBytes(8).toString('hex'),
    parentSpanId,
    name,
    startTimeUnixNano: `${start + at * ACT_MS}000000`,
    endTimeUnixNano: `${start + (at + 1) * ACT_MS - 10}000000`,
    attributes: attributesOf({ 'tangle.workflow.id': workflow, ...values }),
    ...(error && { status: { code: 2, message: error } }),
  }));
  const attributes = attributesOf({ 'service.name': service, 'deployment.environment.name': 'demo' });
  return { resourceSpans: [{ resource: { attributes }, scopeSpans: [{ spans }] }] };
}
