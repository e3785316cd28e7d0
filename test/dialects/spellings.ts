// One story in each instrumentation's words: an agent calls a tool again and again.
import { newId, rounds, span } from '../support/otlp.ts';

const json = JSON.stringify;
const TEAM = '3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c';
const AGENT = 'aa'.repeat(8);
const openAiCall = ({ id, input }) => ({
  id,
  type: 'function',
  function: { name: 'list', arguments: json(input) },
});
const completion = (call) =>
  json({
    id: newId(8),
    model: 'm',
    choices: [{ message: { role: 'assistant', content: null, tool_calls: [openAiCall(call)] } }],
  });
const genAiAnswer = ({ id, input }) =>
  json([{ role: 'assistant', parts: [{ type: 'tool_call', id, name: 'list', arguments: input }] }]);
const toolMessage = ({ id, result }) => ({
  lc: 1,
  id: ['ToolMessage'],
  kwargs: { content: result, name: 'list', tool_call_id: id },
});
const inGraph = (prefix, node, step) => ({
  [`${prefix}langgraph_node`]: node,
  [`${prefix}langgraph_step`]: step,
  [`${prefix}langgraph_checkpoint_ns`]: `clerk:1|${node}:${step}`,
});
const teamMessage = (type, content) => ({
  trace: newId(16),
  attributes: {
    message_context: json({ topic_id: `output_topic_${TEAM}/${TEAM}` }),
    message: json({ message: { id: newId(8), source: 'clerk', type, content } }),
  },
});
const having = (...each) => each.map((attributes) => ({ attributes }));

/** For each: the spans of one call, and the agent's span if it has one. */
export const SPELLINGS = {
  'GenAI span events': [
    (call) => [
      {
        attributes: { 'gen_ai.operation.name': 'chat' },
        events: [
          {
            name: 'gen_ai.choice',
            attributes: {
              message: json([{ toolUse: { toolUseId: call.id, name: 'list', input: call.input } }]),
            },
          },
        ],
      },
      {
        attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'list' },
        events: [
          { name: 'gen_ai.tool.message', attributes: { content: json(call.input) } },
          { name: 'gen_ai.choice', attributes: { message: json([{ text: call.result }]) } },
        ],
      },
    ],
    { attributes: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'clerk' } },
  ],
  'OpenInference, with output.value dropped': [
    ({ input, result }) =>
      having(
        {
          'openinference.span.kind': 'LLM',
          'llm.output_messages.0.message.tool_calls.0.tool_call.function.name': 'list',
          'llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments': json(input),
        },
        {
          'openinference.span.kind': 'TOOL',
          'tool.name': 'list',
          'input.value': json(input),
          'output.value': result,
        },
      ),
    { attributes: { 'openinference.span.kind': 'AGENT', 'graph.node.id': 'clerk' } },
  ],
  'LangSmith traceable': [
    (call) => [
      { attributes: { 'langsmith.span.kind': 'llm', 'gen_ai.completion': completion(call) } },
      {
        name: 'list',
        attributes: {
          'langsmith.span.kind': 'tool',
          'gen_ai.prompt': json(call.input),
          'gen_ai.completion': json({ outputs: call.result }),
        },
      },
    ],
    { name: 'clerk', attributes: { 'langsmith.span.kind': 'chain' } },
  ],
  'LangGraph in LangSmith': [
    (call, lap) => [
      {
        attributes: {
          'langsmith.span.kind': 'llm',
          'gen_ai.completion': completion(call),
          ...inGraph('langsmith.metadata.', 'model', 2 * lap),
        },
      },
      {
        name: 'list',
        attributes: {
          'langsmith.span.kind': 'tool',
          'gen_ai.prompt': json({ input: `{'page': ${call.input.page}}` }),
          'gen_ai.completion': json({
            output: { type: 'tool', content: call.result, tool_call_id: call.id },
          }),
          ...inGraph('langsmith.metadata.', 'tools', 2 * lap + 1),
        },
      },
    ],
  ],
  'LangGraph in OpenLLMetry for Python': [
    (call, lap) =>
      having(
        {
          'gen_ai.operation.name': 'chat',
          'gen_ai.output.messages': genAiAnswer(call),
          ...inGraph('traceloop.association.properties.', 'model', 2 * lap),
        },
        {
          'gen_ai.operation.name': 'execute_tool',
          'gen_ai.tool.name': 'list',
          'gen_ai.tool.call.arguments': json({ input_str: '', inputs: call.input, metadata: { lap } }),
          'gen_ai.tool.call.result': json({ output: toolMessage(call), kwargs: { lap } }),
          ...inGraph('traceloop.association.properties.', 'tools', 2 * lap + 1),
        },
      ),
  ],
  'LangGraph in OpenLLMetry for JavaScript': [
    (call) => [
      {
        attributes: {
          'gen_ai.operation.name': 'chat',
          'gen_ai.output.messages': json([{ role: 'assistant', parts: [{ type: 'text', content: '' }] }]),
        },
      },
      {
        name: 'workflow RunnableSequence',
        attributes: {
          'traceloop.span.kind': 'workflow',
          'traceloop.entity.output': json({
            messages: [{ role: 'assistant', name: 'clerk', content: '', tool_calls: [openAiCall(call)] }],
          }),
        },
      },
      {
        attributes: {
          'gen_ai.operation.name': 'execute_tool',
          'traceloop.span.kind': 'task',
          'traceloop.entity.input': json({ args: [json(call.input)] }),
          'traceloop.entity.output': json(toolMessage(call)),
        },
      },
    ],
  ],
  'AI SDK 6': [
    ({ id, input, result }) =>
      having(
        {
          'ai.operationId': 'ai.streamText.doStream',
          'ai.telemetry.functionId': 'clerk',
          'ai.response.toolCalls': json([{ toolCallId: id, toolName: 'list', input: json(input) }]),
        },
        {
          'ai.operationId': 'ai.toolCall',
          'ai.telemetry.functionId': 'clerk',
          'ai.toolCall.name': 'list',
          'ai.toolCall.args': json(input),
          'ai.toolCall.result': json(result),
        },
      ),
  ],
  Mastra: [
    ({ id, input, result }) => {
      const step = newId(8);
      const inStep = having(
        {
          'mastra.span.type': 'model_chunk',
          'mastra.model_chunk.output': json({ toolName: 'list', toolCallId: id, toolInput: input }),
        },
        { 'mastra.span.type': 'model_inference', 'gen_ai.agent.name': 'clerk' },
        {
          'mastra.span.type': 'tool_call',
          'gen_ai.tool.name': 'list',
          'gen_ai.tool.call.arguments': json(input),
          'gen_ai.tool.call.result': result,
        },
      );
      const output = json({ text: '', toolCalls: [{ toolCallId: id, toolName: 'list', args: input }] });
      return [
        ...inStep.map((each) => ({ ...each, parent: step })),
        { id: step, attributes: { 'mastra.span.type': 'model_step', 'mastra.model_step.output': output } },
      ];
    },
    { attributes: { 'mastra.span.type': 'agent_run', 'gen_ai.agent.name': 'clerk' } },
  ],
  'an AutoGen team, across many traces': [
    ({ id, input, result }) => [
      teamMessage('ToolCallRequestEvent', [{ id, name: 'list', arguments: json(input) }]),
      teamMessage('ToolCallExecutionEvent', [{ call_id: id, name: 'list', content: result }]),
    ],
  ],
  'in-house attributes, mapped to ours': [
    ({ input, result }) =>
      having({ 'acme.who': 'clerk', 'acme.action': 'list', 'acme.in': json(input), 'acme.out': result }),
  ],
};
export const CONFIG = {
  attributes: {
    'acme.who': 'gen_ai.agent.name',
    'acme.action': 'gen_ai.tool.name',
    'acme.in': 'gen_ai.tool.call.arguments',
    'acme.out': 'gen_ai.tool.call.result',
  },
};

/** The spans of a run in one of `SPELLINGS`, which makes the call that `callAt` gives for each lap. */
export function storyOf([spansOfCall, agent], laps, callAt) {
  const trace = newId(16);
  const spans = rounds(laps, (lap) => spansOfCall({ id: `call_${newId(8)}`, ...callAt(lap) }, lap)).map(
    (each, at) => span({ trace, parent: AGENT, at: 100 * at, end: 100 * at + 90, ...each }),
  );
  if (agent) spans.push(span({ trace, id: AGENT, end: 100 * spans.length, ...agent }));
  return spans;
}
