// Builders for OpenAI's bodies. With `exact`, a word is one token and a message adds four.
import { analysisOf, at, words } from './requests';

export const part = (text: string, ttl?: '30m' | '12h' | true) => ({
  type: 'input_text',
  text,
  ...(ttl && { prompt_cache_breakpoint: { mode: 'explicit', ...(ttl !== true && { ttl }) } }),
});
export const says = (role: string, ...content) => ({
  role,
  content: typeof content[0] === 'string' ? content[0] : content,
});
export const responses = (input, fields = {}) => ({ model: 'gpt-6.1-sol', input, ...fields });
export const EXPLICIT = { prompt_cache_options: { mode: 'explicit' } };
export const LONG = words(1997);

/** Each request's read, short write and long write. Takes bodies, or pairs of minutes and a body. */
export const cacheUse = (...sent) =>
  analysisOf(sent.map((each) => (Array.isArray(each) ? at(each[0] * 60, each[1]) : each))).steps.map(
    ({ predicted }) => [predicted!.cacheRead, predicted!.cacheWrite5m, predicted!.cacheWrite1h],
  );

/** The requests of a conversation, with `instructions` made for each. */
export const conversation = (turns: number, instructionsAt: (turn: number) => string, fields = {}) =>
  Array.from({ length: turns }, (_, turn) =>
    responses(
      Array.from({ length: 2 * turn + 1 }, (__, index) =>
        says(index % 2 ? 'assistant' : 'user', words(300, `m${index}`)),
      ),
      { instructions: instructionsAt(turn), ...fields },
    ),
  );
