// Traffic in which every text that a user writes carries one word, so that a leak of any of them shows.
import { assistant, at, body, marked, tool, user, words } from './requests';

export const MARKER = 'zebrafish';

const text = (count: number, topic: string) => `${MARKER} ${words(count, `${topic}${MARKER}`)}`;

/** Two prompts over three days: one opens with a clock, and the other shuffles its tools. */
export function markedLog({ heading = `${MARKER} rules`, response = undefined as unknown } = {}) {
  return Array.from({ length: 12 }, (_, nth) =>
    [0, 1, 2].map((turn) => {
      const seconds = Math.floor(nth / 4) * 86_400 + (nth % 4) * 90 + turn * 20;
      const history = [0, 1, 2].flatMap((each) => [user(text(30, `q${nth}x${each}`)), assistant(text(30, 'a'))]);
      const tools = [tool(`${MARKER}_find`), tool(`${MARKER}_send`)];
      const clock = `Current time: ${at(seconds, {}).timestamp}`;
      const prompt =
        nth % 2 === 0
          ? { system: [marked(`${clock}\n\n# ${heading}\n${text(2500, 'rule')} See the time above.`)] }
          : {
              system: [marked(`# ${MARKER} agent\n${text(2000, 'task')}`)],
              tools: turn % 2 ? tools.toReversed() : tools,
            };
      const request = body({ ...prompt, metadata: { user_id: MARKER }, messages: history.slice(0, turn * 2 + 1) });
      return at(seconds, request, response);
    }),
  ).flat();
}
