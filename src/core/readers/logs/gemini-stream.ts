import {
  asObject,
  type Bill,
  type Block,
  type Call,
  type JsonObject,
  keywordIn,
  nameIn,
  promptTokens,
  withRequest,
} from '../../transcript';
import { jsonText, textIfAny, toolCall, toolResult } from '../dialects/converted';
import { billOf, sumOf } from '../dialects/counts';
import { SOME_GEMINI } from '../dialects/gemini';
import { type Entry, fieldOf } from '../json/items';
import { recordFormat } from '../record-format';
import { GEMINI_CLI } from './gemini-cli';
import { textIn } from './parts';
import { LoggedConversation } from './logged-conversation';
import { unlessAmong } from '../unknown-usage';

/** What `gemini -p --output-format stream-json` prints. */
export const recogniseGeminiStream = recordFormat({
  id: 'gemini-cli-stream-json',
  client: GEMINI_CLI,
  caveat: 'This format records one total for each run, so the calls of a run are shown as one request.',
  shows: (line) => line.type === 'init' && 'session_id' in line && 'model' in line,
  unknownTypeOf: ({ type }) => unlessAmong('init message tool_use tool_result error result', type),
  read(lines, timeOf) {
    const session = new LoggedConversation();
    let [pending, firstIndex]: [Entry[], number] = [[], 0];
    const endReply = (): void => {
      if (pending[0]) session.reply({ blocks: replyOf(pending, pending[0]), source: pending[0].source });
      pending = [];
    };
    for (const line of lines) {
      const { value, source } = line;
      if (keywordIn(value.type) === 'tool_use' || keywordIn(value.role) === 'assistant') pending.push(line);
      else if (keywordIn(value.type) !== 'error') endReply();
      const timeMs = timeOf(fieldOf(line, 'timestamp'));
      if (keywordIn(value.type) === 'init')
        session.model = nameIn(value.model).startsWith('gemini') ? nameIn(value.model) : SOME_GEMINI;
      else if (keywordIn(value.role) === 'user') session.prompt(textIn(line, 'content'), source, timeMs);
      else if (keywordIn(value.type) === 'tool_result')
        session.prompt(
          [toolResult(value.tool_id, jsonText(value.output ?? value.error), source, value.status === 'error')],
          source,
          timeMs,
        );
      else if (keywordIn(value.type) === 'result') {
        const bill = billOfStats(asObject(value.stats));
        const byModel = Object.entries(asObject(asObject(value.stats).models)).flatMap(([model, stats]) => {
          const own = billOfStats(asObject(stats));
          return own ? { model, bill: own } : [];
        });
        // `init` names the model that was asked for, and these the ones that were billed.
        const [main = bill && { model: session.model, bill }, ...others] = byModel.sort(
          (a, b) => promptTokens(b.bill.usage) - promptTokens(a.bill.usage),
        );
        if (main) {
          session.billTogether(main.bill, source, firstIndex);
          session.calls.push(withRequest(session.calls.pop() as Call, { model: main.model }));
        }
        for (const other of others) session.billApart({ bill: other.bill, source, timeMs }, other.model);
        firstIndex = session.calls.length;
      }
    }
    endReply();
    return { calls: session.calls };
  },
});

/** The text of a reply comes in pieces. */
function replyOf(lines: readonly Entry[], { source }: Entry): Block[] {
  const calls = lines.filter(({ value }) => keywordIn(value.type) === 'tool_use');
  return [
    ...textIfAny(lines.map(({ value }) => nameIn(value.content)).join(''), source),
    ...calls.map((call) => toolCall(call.value.tool_id, call.value.tool_name, call.value.parameters, call.source)),
  ];
}

/** `output_tokens` leaves out thinking, which the total holds. */
function billOfStats({
  input_tokens: input,
  output_tokens: output,
  total_tokens: total,
  cached: read,
}: JsonObject): Bill | undefined {
  return billOf({ input, read, output: Math.max(sumOf(output), sumOf(total) - sumOf(input)) }, 'whole');
}
