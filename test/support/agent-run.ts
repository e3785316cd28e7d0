import { newId, span } from './otlp.ts';

const STEP_MS = 100;
const messages = (role, parts) => JSON.stringify([{ role, parts }]);
const fromUser = (content) => ({ role: 'user', parts: [{ type: 'text', content }] });

/** One trace in the GenAI conventions, written step by step. As in an SDK, a span is listed as it ends. */
export class AgentRun {
  trace = newId(16);
  spans = [];
  now = 0;
  parents = [newId(8)];
  given = 'Do the task.';

  add(name, attributes, { id, at = this.now, error } = {}) {
    this.now += STEP_MS;
    const parent = this.parents.at(-1);
    this.spans.push(span({ trace: this.trace, id, parent, name, at, end: this.now, attributes, error }));
    this.now += 5;
    return this;
  }

  /** A model call. Its text may be undefined, for content that is switched off. */
  say(text, { calls = [], agent } = {}) {
    const parts = [{ type: 'text', content: text }, ...calls.map((call) => ({ type: 'tool_call', ...call }))];
    const hasContent = text !== undefined;
    this.add('chat', {
      'gen_ai.operation.name': 'chat',
      'gen_ai.agent.name': agent,
      'gen_ai.input.messages': hasContent ? JSON.stringify([this.given].flat().map(fromUser)) : undefined,
      'gen_ai.output.messages': hasContent ? messages('assistant', parts) : undefined,
      'gen_ai.usage.input_tokens': 90,
      'gen_ai.usage.output_tokens': 10,
    });
    return this;
  }

  /** The model asks for a tool, which has yet to answer. */
  ask(name, input, agent) {
    return this.say('', { calls: [{ id: newId(6), name, arguments: input }], agent });
  }

  /** The model asks for a tool, and gets its result or its error. */
  use(name, input, result, { remark = '', error } = {}) {
    const id = newId(6);
    this.say(remark, { calls: [{ id, name, arguments: input }] });
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.id': id,
      'gen_ai.tool.call.arguments': JSON.stringify(input),
      'gen_ai.tool.call.result': typeof result === 'object' ? JSON.stringify(result) : result,
    };
    return this.add(`execute_tool ${name}`, attributes, { error });
  }

  /** Puts a span around `work`. */
  within(attributes, work) {
    const [id, at] = [newId(8), this.now];
    this.parents.push(id);
    work(this);
    this.parents.pop();
    return this.add('around', attributes, { id, at });
  }

  agent(name, work) {
    return this.within({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name }, work);
  }

  turn(name, text) {
    return this.agent(name, () => this.say(text));
  }

  times(count, lap) {
    for (let at = 1; at <= count; at++) lap(this, at);
    return this;
  }

  pause(ms) {
    this.now += ms;
    return this;
  }

  /** The application's own span, which is the root. */
  end(error) {
    return this.add('POST /runs', {}, { id: this.parents.pop(), at: 0, error });
  }
}

export const alarmsOf = (pipeline) => pipeline.detections.filter(({ severity }) => severity !== 'info');
