// An ordinary LangGraph.js review loop. Nothing here knows of the sidecar.
import { AIMessage, SystemMessage } from '@langchain/core/messages';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';

const FACTS = [
  'Exports now run in the background.',
  'You get a link by email when yours is ready.',
  'The link works for seven days.',
  'Administrators choose who may export.',
  'Exports that are under way finish after the upgrade.',
  'The old endpoint closes in June.',
];
const REJECTION = 'Not yet: it leaves the reader with questions.';
const APPROVAL = 'Approved.';

export interface Script {
  /** Whether each draft adds to the last, or is the same again. */
  improves: boolean;
  /** How long the model takes to answer. */
  thinkingMs: number;
}

export function buildGraph({ improves, thinkingMs }: Script) {
  const drafts = FACTS.map((_, round) => FACTS.slice(0, improves ? round + 1 : 1).join(' '));
  const reviews = drafts.map((draft) => (draft.includes(FACTS.at(-1) as string) ? APPROVAL : REJECTION));

  const agent = (instructions: string, responses: string[]) => {
    const model = new FakeListChatModel({ responses, sleep: thinkingMs });
    return async ({ messages }: typeof MessagesAnnotation.State) => {
      const { content } = await model.invoke([new SystemMessage(instructions), ...messages]);
      return { messages: [new AIMessage({ content })] };
    };
  };

  return new StateGraph(MessagesAnnotation)
    .addNode('writer', agent('Write the release note, heeding any review.', drafts))
    .addNode('reviewer', agent('Approve the release note only if it is complete.', reviews))
    .addEdge(START, 'writer')
    .addEdge('writer', 'reviewer')
    .addConditionalEdges('reviewer', ({ messages }) =>
      messages.at(-1)?.content === APPROVAL ? END : 'writer',
    )
    .compile();
}
