import { assistant, at, body, marked, tool, user, words } from '../support/requests';

export const linesIn = (text: string) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const keyIn = (headers) => headers['x-api-key'] ?? headers.authorization.replace('Bearer ', '');

export const recipeOf = (...specs: string[]) => ({
  version: 1,
  steps: specs.map((spec) => ({ title: spec, spec, appliedBy: 'library' })),
});

/** The requests of one conversation. `fieldsAt` says what is sent with each turn. */
export function conversation(turns: number, fieldsAt: (turn: number) => object = () => ({})) {
  return Array.from({ length: turns }, (_, last) => {
    const earlier = Array.from({ length: last }, (_each, turn) => [
      user(words(200, `q${turn}`)),
      assistant(words(200, `a${turn}`)),
    ]);
    const messages = [...earlier.flat(), user(marked(words(200, `q${last}`)))];
    return body({ tools: [tool('a'), tool('b')], system: [marked(words(3000))], messages, ...fieldsAt(last) });
  });
}

export const withClock = (turn: number) => ({
  system: [marked(`Current time: 2026-12-01 09:0${turn}\n${words(3000)}`)],
});

export const logOf = (requests: object[], response?: object) =>
  requests.map((request, index) => `${JSON.stringify(at(index * 20, request, response))}\n`).join('');

export const staleThinkingAt = (index: number) =>
  `messages.${index}.content.0: This thinking block is bound to a different conversation.`;
