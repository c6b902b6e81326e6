import { type Client, type Request, textOf } from '../transcript';
import { CLAUDE_CODE } from './logs/claude-code/client';
import { CODEX } from './logs/codex';
import { GEMINI_CLI } from './logs/gemini-cli';
import { OPENCODE } from './logs/opencode';
import { PI } from './logs/pi';

/** Those whose requests are known in any format, by their system prompt. */
const CAPTURED_CLIENTS: readonly Client[] = [CLAUDE_CODE, CODEX, GEMINI_CLI, OPENCODE, PI];

export function clientShownBy({ system, tools }: Request): Client | undefined {
  const texts = system.map(textOf);
  const opens = (opening: string): boolean => texts.some((text) => text.startsWith(opening));
  const holds = (phrase: string): boolean => tools.length > 0 && texts.some((text) => text.includes(phrase));
  // A prompt may quote an instruction file that speaks of another agent, so an opening counts first.
  return (
    CAPTURED_CLIENTS.find(({ systemOpenings }) => systemOpenings?.some(opens)) ??
    CAPTURED_CLIENTS.find(({ systemPhrases }) => systemPhrases?.some(holds))
  );
}
