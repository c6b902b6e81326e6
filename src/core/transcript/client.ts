import { textOf } from './block';
import type { Call } from './call';

/** Captured traffic names no program, but Claude Code's system prompt does. */
export function isFromClaudeCode({ request }: Call): boolean {
  return request.system.some((block) => textOf(block).startsWith('You are Claude Code'));
}

/** The call in which Claude Code has the conversation summarised, in order to compact it. */
export function isCompactingCall(call: Call): boolean {
  const asks = call.request.history?.message.blocks.some(
    (block) => block.type === 'text' && /^Your task is to create a detailed summary of/m.test(textOf(block)),
  );
  return asks === true && isFromClaudeCode(call);
}
