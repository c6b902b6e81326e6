import { thinkingTypeOf } from '../providers/anthropic/settings';
import { hasBody } from '../transcript';
import { count, definePolicy, withNote } from './policy';
import { withContextEdit } from './server-edit';

export const clearThinking = definePolicy({
  name: 'clear-thinking',
  title: 'Clear thinking (server)',
  description: 'The server drops the thinking of older turns. The client keeps sending it.',
  options: { keep: count(1, 1, 'Latest turns whose thinking stays; a whole tool loop is one') },
  create({ keep }, { model }) {
    const edit = { type: 'clear_thinking_20251015', keep: { type: 'thinking_turns', value: keep } };
    return (draft) => {
      // A log without bodies does not say whether thinking was on.
      const isOn = !hasBody(draft.original) || ['enabled', 'adaptive'].includes(thinkingTypeOf(draft.request, model));
      if (isOn) return withContextEdit(draft, edit);
      return withNote(draft, 'The API rejects clear-thinking unless thinking is on, so it is left out.');
    };
  },
});
