import { createHistorySize } from '../providers/history-size';
import {
  append,
  type Block,
  changedRequest,
  createTurns,
  extend,
  type History,
  historyFold,
  lengthOf,
  prefixOf,
  summaryMessage,
  textBlock,
} from '../transcript';
import {
  choice,
  count,
  definePolicy,
  draftWithRequest,
  type PolicyContext,
  type SideCall,
  text,
  type ValuesOf,
  withCalls,
} from './policy';
import { callKey, INSTRUCTION_TOKENS, withText } from './written-text';

const OPTIONS = {
  update: choice(['append', 'rewrite'], 'Each version is a new message, or replaces a block after the system prompt'),
  every: count(5, 1, 'Turns between changes of the state'),
  size: count(300, 50, 'Tokens of state, when a model extracts it'),
  file: text('A file that holds the state; empty to have a model extract it'),
  model: text("The model that extracts it; empty for the conversation's"),
};

interface Version {
  readonly number: number;
  readonly block?: Block;
  readonly call?: SideCall;
}

export const stateBlock = definePolicy({
  name: 'state-block',
  title: 'State block',
  description: 'Keeps the state of the task outside the history. It trims nothing: follow it with a window.',
  options: OPTIONS,
  editsHistory: ({ update }) => update === 'rewrite',
  create(values, context) {
    const versionOf = createVersions(values, context);
    const role = context.model.supportsSystemMessages ? 'system' : 'user';
    const withUpdates = historyFold<History>(null, (before, node) => {
      const history = extend(before, node, node.message);
      const { block } = versionOf(node);
      return block && block !== versionOf(node.parent).block ? append(history, summaryMessage(role, block)) : history;
    });
    return (draft) => {
      const { request } = draft;
      // An earlier window hides how many turns have passed, so a rewritten block goes by the original history.
      const { block, call } = versionOf(values.update === 'rewrite' ? draft.original.request.history : request.history);
      if (!block) return draft;
      const change =
        values.update === 'rewrite'
          ? { system: [...request.system, block] }
          : { history: withUpdates(request.history) };
      return withCalls(draftWithRequest(draft, changedRequest(request, change)), call ? [call] : []);
    };
  },
});

function createVersions(
  { every, size, file, model }: ValuesOf<typeof OPTIONS>,
  context: PolicyContext,
): (history: History) => Version {
  const turns = createTurns();
  const sizeOf = createHistorySize(context.model, context.engine.meter);
  const fileText = file === '' ? undefined : context.files?.get(file);
  if (file !== '' && fileText === undefined) throw new Error(`state-block: the content of "${file}" was not given.`);
  // A file's state is there from the first turn, but a model can extract none until some turns have passed.
  return historyFold<Version>({ number: file === '' ? 0 : -1 }, (before, node) => {
    const number = Math.floor((turns.count(node) - 1) / every);
    if (node.message.role !== 'user' || number === before.number) return before;
    if (fileText !== undefined) {
      return { number, block: textBlock(`[Task state, version ${number + 1}]\n${fileText}`, { note: `from ${file}` }) };
    }
    const covers = prefixOf(node, turns.startOf(node, number * every));
    const previous = before.call;
    const fromLength = lengthOf(previous?.covers ?? null);
    const {
      call,
      text: state,
      note,
    } = withText(
      {
        key: callKey('state', covers?.hash, fromLength, model || context.model.id, size),
        purpose: 'state',
        model: model || context.model.id,
        // It covers finished turns only, so it is written while the user reads the reply.
        isBlocking: false,
        reads: 'nothing',
        inputTokens:
          INSTRUCTION_TOKENS + sizeOf(covers) - sizeOf(previous?.covers ?? null) + (previous?.outputTokens ?? 0),
        outputTokens: size,
        covers,
        fromLength,
        previous,
      },
      context,
    );
    return { number, block: textBlock(state, { note }), call };
  });
}
