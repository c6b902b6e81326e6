// A stand-in for the API that keeps a cache of its own, without the product's help. A word is a token.
import { createHash } from 'node:crypto';
import { failure, loopbackApi, messageWith } from './sandbox';

const blocksOf = (content = []) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const digestOf = (value) => createHash('sha1').update(JSON.stringify(value)).digest('hex');

function rejectionOf({ max_tokens, thinking, tool_choice, stream, temperature, model, messages }) {
  if (stream || temperature !== undefined) return 'Not a parameter of this call.';
  if (max_tokens <= (thinking?.budget_tokens ?? -1)) return 'max_tokens must exceed the budget.';
  if (max_tokens === 0 && ['any', 'tool'].includes(tool_choice?.type)) return 'A forced tool needs output.';
  const isSigned = JSON.stringify(messages).includes('"signature"');
  return isSigned && model === 'claude-sonnet-5-6' ? 'Thinking is bound to a different conversation.' : undefined;
}

/** `forgets` makes it disagree with the forecast. `reply` gives fields of a whole reply, and `intercept` answers in its place. */
export async function cachingApi({
  forgets = false,
  reply = (_body) => ({}),
  intercept = (_call, _response) => false,
} = {}) {
  const entries = new Set<string>();
  const usages = [];
  const api = await loopbackApi((call, response) => {
    if (intercept(call, response)) return undefined;
    const { body } = call;
    const rejection = rejectionOf(body);
    if (rejection) return failure(response, 400, 'invalid_request_error', rejection);
    const blocks = [
      ...(body.tools ?? []),
      ...blocksOf(body.system),
      ...body.messages.flatMap(({ content }) => blocksOf(content)),
    ];
    let [key, tokens] = [body.model, 0];
    const ends = blocks.map(({ cache_control, ...block }, index) => {
      key = digestOf([key, block]);
      tokens += (block.text ?? JSON.stringify(block)).match(/\S+/g).length;
      return {
        key,
        tokens,
        isMarked: (cache_control || (body.cache_control && index === blocks.length - 1)) && tokens >= 1024,
      };
    });
    const isReached = (index) => ends.slice(index, index + 20).some(({ isMarked }) => isMarked);
    const read = ends.findLast((end, index) => entries.has(end.key) && isReached(index))?.tokens ?? 0;
    const marked = ends.filter(({ isMarked }) => isMarked);
    const cached = marked.at(-1)?.tokens ?? 0;
    if (!forgets) for (const end of marked) entries.add(end.key);
    const usage = {
      input_tokens: tokens - cached,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
      output_tokens: 0,
    };
    usages.push(usage);
    const fields = body.max_tokens === 0 ? { content: [], stop_reason: 'max_tokens' } : reply(body);
    return messageWith('Done.', { model: body.model, usage, ...fields });
  });
  return { ...api, usages };
}
