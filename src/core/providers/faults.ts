import { type Block, callIdOf, type History, historyFold, type Request } from '../transcript';
import { lateResultAmong, orphanedResultsAmong, staysOpen, unansweredCallsAmong } from './tool-pairs';

/** The faults, of those that a policy could cause, for which a vendor rejects a request. Each is a sentence. */
export type FindFaults = (request: Request) => readonly string[];

/** Neighbouring messages of one role, which an API merges before it checks anything. */
export interface MergedMessage {
  readonly role: string;
  readonly blocks: readonly { readonly block: Block }[];
}

/** What a vendor rejects in a message, given its neighbours. */
export type MessageCheck = (
  message: MergedMessage,
  before: MergedMessage | undefined,
  after: MergedMessage | undefined,
) => (string | false | undefined)[];

interface Checked {
  /** Of the messages that have been judged. */
  readonly faults: readonly string[];
  readonly openIds: readonly (string | undefined)[];
  /** The latest that was judged. The two after it wait, since a message is judged once the next one is whole. */
  readonly judged?: MergedMessage;
  readonly waiting?: MergedMessage;
  readonly last?: MergedMessage;
}

/** Finds broken tool pairs and what `check` finds. Given a conversation's histories in order, each costs what it adds. */
export function createHistoryFaults(check: MessageCheck = () => []): (history: History) => readonly string[] {
  function advance({ faults, openIds, judged, waiting, last }: Checked, next?: MergedMessage): Checked {
    if (!waiting) return { faults, openIds, judged, waiting: last, last: next };
    const { blocks } = waiting;
    const found = [
      orphanedResultsAmong(blocks, judged?.blocks ?? [], (id) => openIds.includes(id)).length > 0 &&
        'A tool result has no call in the message before it.',
      unansweredCallsAmong(blocks, last?.role === 'user' ? last.blocks : []).length > 0 &&
        'A tool call has no result in the next message.',
      lateResultAmong(blocks) && 'A tool result follows other content in its message.',
      ...check(waiting, judged, last),
    ].filter((fault) => typeof fault === 'string');
    const opened = blocks.filter(({ block }) => staysOpen(block)).map(({ block }) => callIdOf(block));
    return {
      faults: found.length === 0 ? faults : [...new Set([...faults, ...found])],
      openIds: opened.length === 0 ? openIds : [...openIds, ...opened],
      judged: waiting,
      waiting: last,
      last: next,
    };
  }

  const checkedOf = historyFold<Checked>({ faults: [], openIds: [] }, (state, { message }) => {
    const { role } = message;
    // A system message that only sets the effort may stand anywhere.
    if (role === 'system' && message.blocks.length === 0) return state;
    const blocks = message.blocks.map((block) => ({ block }));
    return state.last?.role === role
      ? { ...state, last: { role, blocks: [...state.last.blocks, ...blocks] } }
      : advance(state, { role, blocks });
  });
  return (history) => advance(advance(checkedOf(history))).faults;
}

/** For a vendor of whose rules only those for tool pairs are known. */
export function createPairFaults(): FindFaults {
  const faultsOf = createHistoryFaults();
  return ({ history }) => faultsOf(history);
}
