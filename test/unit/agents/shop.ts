// A small application with a clock in its system prompt, and the log that it wrote.
import { assistant, at, body, logText, marked, tool, user, words } from '../support/requests';

const RULES = `You are the support agent of a bicycle shop. ${words(2500, 'rule')}`;

export const agentSource = (
  clock = 'Current time: ${new Date().toISOString()}',
) => `import Anthropic from '@anthropic-ai/sdk';

const RULES = '${RULES}';

export function answer(messages) {
  const system = \`${clock}\\n\${RULES}\`;
  return new Anthropic().messages.create({
    model: 'claude-sonnet-5',
    max_tokens: 1024,
    system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
    messages,
  });
}
`;

export const clockAt = (turn: number) => `Current time: 2026-12-01T09:0${turn}:00.000Z`;

/** Each request has the system prompt that `opening` starts, and its usage as a server would have billed it. */
export function shopLog(opening: (turn: number) => string = clockAt, { id = 'msg', tools = [tool('search')] } = {}) {
  const turns = [0, 1, 2, 3, 4];
  return logText(
    turns.map((turn) => {
      const earlier = turns.slice(0, turn).flatMap((each) => [user(`Question ${each}`), assistant(`Answer ${each}`)]);
      const request = body({
        tools,
        system: [marked(`${opening(turn)}\n${RULES}`)],
        messages: [...earlier, user(marked(`Question ${turn}`))],
      });
      const usage = {
        input_tokens: 3,
        cache_creation_input_tokens: 3500 + turn * 12,
        cache_read_input_tokens: 0,
        output_tokens: 5,
      };
      return at(turn * 60, request, { id: `${id}_${turn}`, model: request.model, usage });
    }),
  );
}
