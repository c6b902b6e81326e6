import { CLEARING_DEFAULTS } from '../transcript';
import { choice, count, definePolicy, lacksToolResults, text } from './policy';
import { createContextEdit } from './server-edit';

export const clearToolUses = definePolicy({
  name: 'clear-tool-uses',
  title: 'Clear tool uses (server)',
  description: 'The server replaces old tool results with a placeholder. The client keeps sending them.',
  options: {
    trigger: count(CLEARING_DEFAULTS.triggerTokens, 1, 'Clears once the whole prompt is past this'),
    triggerUnit: choice(['tokens', 'tool-uses'], 'What the trigger counts'),
    keep: count(CLEARING_DEFAULTS.keptToolUses, 0, 'Latest tool uses that are left alone'),
    clearAtLeast: count(0, 0, 'Clears nothing unless this many tokens go'),
    exclude: text('Tools that are never cleared, separated by |'),
    inputs: text('Also clear the inputs of calls: all, or tool names separated by |'),
  },
  isIdleOn: lacksToolResults,
  create({ trigger, triggerUnit, keep, clearAtLeast, exclude, inputs }) {
    const namesIn = (list: string): string[] => list.split(/[|;\s]+/).filter(Boolean);
    const edit = {
      type: 'clear_tool_uses_20250919',
      trigger: { type: triggerUnit === 'tokens' ? 'input_tokens' : 'tool_uses', value: trigger },
      keep: { type: 'tool_uses', value: keep },
      ...(clearAtLeast > 0 && { clear_at_least: { type: 'input_tokens', value: clearAtLeast } }),
      ...(exclude !== '' && { exclude_tools: namesIn(exclude) }),
      ...(inputs !== '' && { clear_tool_inputs: inputs === 'all' || namesIn(inputs) }),
    };
    return createContextEdit(edit);
  },
});
