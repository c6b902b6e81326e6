import { asObject, asString, type Bill, type Block, type JsonObject, nameIn, promptTokens } from '../../transcript';
import { describeClient } from '../describe-client';
import { billOf, statedUsd, sumOf } from '../dialects/counts';
import { unquoted } from '../json/embedded-json';
import { type Entry, fieldOf, objectIn } from '../json/items';
import { recordFormat } from '../record-format';
import { textIn } from './parts';
import { type InputMeaning, inputMeaningOf } from './roo-input';
import { LoggedConversation } from './logged-conversation';

export const CLINE = describeClient('Cline');

/** Stands for a model that is reached through another vendor's API, so that no Claude rule or price is applied. */
const UNNAMED_MODEL = 'unnamed';

const SAID_BY_USER = /^(task|user_feedback|command_output|mcp_server_response|subtask_result)$/;
const SAID_BY_MODEL = /^(text|tool|command|followup|completion_result|use_mcp_server|plan_mode_respond)$/;
/** Sums over calls that have no entry of their own. */
const SUM_OF_CALLS = /^(deleted_api_reqs|subagent_usage)$/;

const kindOf = ({ value }: Entry): string => nameIn(value.say ?? value.ask);
const detailsOf = (entry: Entry): Entry => objectIn(unquoted(fieldOf(entry, 'text')));

/** The `ui_messages.json` of Cline, Roo Code and their forks. */
export const recogniseClineUi = recordFormat({
  id: 'cline-ui-messages',
  client: CLINE,
  caveat:
    'This file holds what was shown, not what was sent. The api_conversation_history.json beside it has the messages.',
  shows: (entry) => 'ts' in entry && (entry.type === 'say' || entry.type === 'ask') && entry.type in entry,
  read(entries, timeOf) {
    const session = new LoggedConversation();
    const costs: unknown[] = [];
    const stated = { promptTokens: 0, outputTokens: 0 };
    let typed: Block[] = [];
    let named: string | undefined;
    // Not every entry shows what `tokensIn` means. Those follow the latest entry that did, or at first the earliest.
    let meaning =
      entries
        .filter((entry) => kindOf(entry) === 'api_req_started')
        .map((entry) => inputMeaningOf(detailsOf(entry).value))
        .find(Boolean) ?? 'uncached';
    const count = (cost: unknown, bill?: Bill): void => {
      costs.push(cost);
      stated.promptTokens += bill ? promptTokens(bill.usage) : 0;
      stated.outputTokens += sumOf(bill?.usage.output);
    };
    for (const [index, entry] of entries.entries()) {
      const kind = kindOf(entry);
      named = asString(asObject(entry.value.modelInfo).modelId) ?? named;
      if (index === 0 || SAID_BY_USER.test(kind))
        typed.push(...(kind === 'api_req_started' ? [] : textIn(entry, 'text')));
      if (kind === 'condense_context' && entry.value.contextCondense) {
        count(asObject(entry.value.contextCondense).cost);
        session.restart();
        session.prompt(textIn(entry, 'contextCondense', 'summary'), entry.source);
      } else if (SUM_OF_CALLS.test(kind))
        count(detailsOf(entry).value.cost, billOfDetails(detailsOf(entry).value, meaning));
      if (kind !== 'api_req_started') continue;
      const [answer, started] = [answerTo(entries, index), detailsOf(entry)];
      // The earliest versions put the counts in an entry of their own.
      const finished = answer.find((other) => kindOf(other) === 'api_req_finished');
      const details = { ...started.value, ...(finished && detailsOf(finished).value) };
      const startMs = timeOf(fieldOf(entry, 'ts'));
      meaning = inputMeaningOf(details) ?? meaning;
      const [bill, sent] = [billOfDetails(details, meaning), textIn(started, 'request')];
      session.prompt(sent.length > 0 ? sent : typed, entry.source);
      session.model = named ?? (details.apiProtocol === 'openai' ? UNNAMED_MODEL : null);
      typed = [];
      count(details.cost, bill);
      const blocks = answer.flatMap((other) => (SAID_BY_MODEL.test(kindOf(other)) ? textIn(other, 'text') : []));
      if (bill) session.reply({ blocks, source: entry.source, bill, startMs });
    }
    const hasSums = entries.some((entry) => SUM_OF_CALLS.test(kindOf(entry)));
    const hasMore = hasSums || entries.some((entry) => kindOf(entry) === 'condense_context');
    const gapText = hasMore
      ? 'The total also holds deleted requests, subagents or condensing, which are not listed.'
      : undefined;
    return { calls: session.calls, statedTotal: { ...(hasSums && stated), costUsd: statedUsd(costs), gapText } };
  },
});

/** The entries from a request up to the next. */
function answerTo(entries: readonly Entry[], index: number): Entry[] {
  let end = index + 1;
  while (end < entries.length && entries[end]?.value.say !== 'api_req_started') end++;
  return entries.slice(index + 1, end);
}

function billOfDetails(details: JsonObject, meaning: InputMeaning): Bill | undefined {
  const { tokensIn: input, tokensOut: output, cacheReads: read, cacheWrites: written, apiProtocol } = details;
  // Under this protocol, writes are recorded as zero even where they were billed.
  if (apiProtocol === 'openai') return billOf({ input, output, read, written: sumOf(written) || undefined }, 'whole');
  return billOf({ input, output, read, written }, apiProtocol === 'anthropic' ? meaning : 'uncached');
}
