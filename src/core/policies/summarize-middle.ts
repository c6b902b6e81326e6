import {
  append,
  asArray,
  asObject,
  type Block,
  changedRequest,
  createGraft,
  type History,
  historyOf,
  lengthOf,
  messagesOf,
  prefixOf,
  type Request,
  summaryMessage,
  textBlock,
  withMarker,
} from '../transcript';
import { choice, count, definePolicy, draftWithRequest, PIN_OPTION, text, withCalls, withNote } from './policy';
import { callsOf, createSummarySchedule, type Summary } from './summary-schedule';
import { createHeadWatch, createTextFinder, type WarmInputs } from './warm-summary';

type SummaryPlace = 'first-message' | 'system-message' | 'system';

/** A summary at its place: `base` stands in for the first `cutLength` messages. */
interface Placed {
  readonly summary: Summary;
  readonly block: Block;
  readonly base: History;
  readonly cutLength: number;
}

export const summarizeMiddle = definePolicy({
  name: 'summarize-middle',
  title: 'Summarise the middle',
  description: 'Keeps the opening turns and the latest ones whole, and puts a structured summary between them.',
  options: {
    trigger: count(20_000, 1, 'Summarises once the history is past this many tokens'),
    keep: count(4, 1, 'Latest turns that stay whole'),
    pin: PIN_OPTION,
    placement: choice(['first-message', 'system-message', 'system'], 'Where the summary goes'),
    size: count(500, 50, 'Tokens in a summary'),
    from: choice(['originals', 'rolling'], 'Made from all the original turns, or from the last summary and the rest'),
    timing: choice(['blocking', 'background'], 'The user waits for it, or it takes effect a request later'),
    cache: choice(['cold', 'warm'], 'A call of its own, or one that re-sends the conversation and reads its cache'),
    model: text("The model that summarises; empty for the conversation's"),
  },
  editsHistory: () => true,
  create(values, context) {
    const model = values.model || context.model.id;
    const { isBeingWritten }: WarmInputs = context;
    const findText = values.cache === 'warm' && isBeingWritten ? createTextFinder(context, isBeingWritten) : undefined;
    const createSchedule = (isWarm: boolean): ReturnType<typeof createSummarySchedule> =>
      createSummarySchedule(
        {
          purpose: 'summary',
          triggerTokens: values.trigger,
          keptTurns: values.keep,
          pinnedTurns: values.pin,
          summaryTokens: values.size,
          model,
          // A warm call sees the last request, which holds the previous summary and not the originals.
          isRolling: values.from === 'rolling' || values.cache === 'warm',
          isBlocking: values.timing === 'blocking',
          isWarm,
        },
        findText ? { ...context, written: undefined } : context,
      );
    // Both give the same summaries, and differ only in the call that writes them.
    const [warmScheduleOf, coldScheduleOf] = [createSchedule(true), createSchedule(false)];
    // A cache belongs to one model.
    const mayBeWarm = values.cache === 'warm' && model === context.model.id;
    const fallsBack = values.placement === 'system-message' && context.model.supportsSystemMessages !== true;
    const placement = fallsBack ? 'first-message' : values.placement;
    const fallbackNote = `${context.model.name} is not listed as taking system messages in a conversation, so the summary is a user message.`;
    const changesHead = createHeadWatch();
    const graft = createGraft();
    let placed: Placed | undefined;
    return (before) => {
      const { request } = before;
      const original = before.original.request;
      const isWarm = mayBeWarm && !changesHead(original) && canAskForSummary(request);
      const scheduled = (isWarm ? warmScheduleOf : coldScheduleOf)(request.history);
      const withOwnText = (summary?: Summary): Summary | undefined =>
        summary && findText ? findText(summary, request.history, original) : summary;
      const state = { active: withOwnText(scheduled.active), pending: withOwnText(scheduled.pending) };
      const draft = withCalls(before, callsOf(state));
      if (!state.active) return draft;
      if (placed?.summary.dueAt !== state.active.dueAt || placed.summary.text !== state.active.text)
        placed = place(state.active, placement, request.history);
      const history = graft(request.history, placed.cutLength, placed.base);
      const system = placement === 'system' ? insideMarkedPrefix(request.system, placed.block) : request.system;
      const summarised = draftWithRequest(draft, changedRequest(request, { history, system }));
      return fallsBack ? withNote(summarised, fallbackNote) : summarised;
    };
  },
});

/** A forced tool or output format allows no summary. An MCP server could show the model what no key covers. */
function canAskForSummary({ params }: Request): boolean {
  const forcesTool = ['any', 'tool'].includes(String(asObject(params.tool_choice).type));
  return (
    !forcesTool &&
    asArray(params.mcp_servers).length === 0 &&
    !(params.output_format ?? asObject(params.output_config).format)
  );
}

function place(summary: Summary, placement: SummaryPlace, history: History): Placed {
  const { head, cutLength } = summary;
  const block = textBlock(summary.text, { note: summary.note });
  if (placement === 'system') return { summary, block, base: head, cutLength };
  if (placement === 'first-message')
    return { summary, block, base: append(head, summaryMessage('user', block)), cutLength };
  // A system message must come between a user message and the reply, so it goes after the tail's first user message.
  let length = cutLength;
  const roleAt = (index: number): string | undefined =>
    index < lengthOf(history) ? prefixOf(history, index + 1)?.message.role : undefined;
  while (roleAt(length) === 'assistant') length++;
  while (roleAt(length) === 'user') length++;
  const base = historyOf([...messagesOf(prefixOf(history, length), cutLength), summaryMessage('system', block)], head);
  return { summary, block, base, cutLength: length };
}

function insideMarkedPrefix(system: readonly Block[], summary: Block): Block[] {
  const marked = system.findLast((block) => block.marker);
  return [
    ...system.map((block) => (block === marked ? withMarker(block, undefined) : block)),
    withMarker(summary, marked?.marker),
  ];
}
