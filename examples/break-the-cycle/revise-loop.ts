// A writer sends the same draft for ever, until a system message tells it so.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { SimpleChatModel } from '@langchain/core/language_models/chat_models';
import { type BaseMessage, SystemMessage } from '@langchain/core/messages';
import {
  Annotation,
  END,
  GraphRecursionError,
  MessagesAnnotation,
  START,
  StateGraph,
} from '@langchain/langgraph';
import {
  TangleCancelledError,
  TangleMonitor,
  tangleConditionalEdge,
  tangleNode,
} from 'tangle-sidecar-client';
import '../langgraph/no-langsmith.ts';

const { values: options } = parseArgs({
  options: {
    endpoint: { type: 'string' },
    stubborn: { type: 'boolean', default: false },
    'thinking-ms': { type: 'string', default: '500' },
  },
});

class ScriptedModel extends SimpleChatModel {
  private readonly script: (messages: BaseMessage[]) => string;

  constructor(script: ScriptedModel['script']) {
    super({});
    this.script = script;
  }

  _llmType(): string {
    return 'scripted';
  }

  async _call(messages: BaseMessage[]): Promise<string> {
    await sleep(Number(options['thinking-ms']));
    return this.script(messages);
  }
}

const writer = new ScriptedModel((messages) => {
  const nudge = messages.slice(1).find(({ type }) => type === 'system');
  if (nudge) console.log(`system: ${nudge.text}`);
  return nudge && !options.stubborn
    ? 'Exports run in the background, and you get a link by email.'
    : 'Exports are better.';
});
const reviewer = new ScriptedModel((messages) =>
  messages.at(-1)?.text.includes('link') ? 'Approved.' : 'Too vague. Revise it.',
);

const State = Annotation.Root({ ...MessagesAnnotation.spec, tangle_workflow_id: Annotation<string> });
type State = typeof State.State;
const monitor = new TangleMonitor({ endpoint: options.endpoint, service: 'revise-loop' });

const agent = (name: string, instructions: string, model: ScriptedModel) =>
  tangleNode(monitor, name, async ({ messages }: State) => {
    const answer = await model.invoke([new SystemMessage(instructions), ...messages]);
    console.log(`${name}: ${answer.text}`);
    return { messages: [answer] };
  });
const route = ({ messages }: State) => (messages.at(-1)?.text === 'Approved.' ? END : 'writer');

const graph = new StateGraph(State)
  .addNode('writer', agent('writer', 'Write the release note.', writer))
  .addNode('reviewer', agent('reviewer', 'Approve it only if it is specific.', reviewer))
  .addEdge(START, 'writer')
  .addEdge('writer', 'reviewer')
  .addConditionalEdges('reviewer', tangleConditionalEdge(monitor, 'reviewer', route))
  .compile();

try {
  const messages = [{ role: 'user', content: 'Announce the new exports.' }];
  await graph.invoke({ messages, tangle_workflow_id: crypto.randomUUID() }, { recursionLimit: 200 });
} catch (error) {
  if (!(error instanceof TangleCancelledError || error instanceof GraphRecursionError)) throw error;
  console.log(error.message);
}
await monitor.close();
