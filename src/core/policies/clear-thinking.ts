import { thinkingTypeOf } from '../providers/model';
import { hasBody, holds } from '../transcript';
import { count, definePolicy, withNote } from './policy';
import { createContextEdit } from './server-edit';

const LEAST_THINKING_TOKENS = 1024;

export const clearThinking = definePolicy({
  name: 'clear-thinking',
  title: 'Clear thinking (server)',
  description: 'The server drops the thinking of older turns. The client keeps sending it.',
  options: { keep: count(1, 1, 'Latest turns whose thinking stays; a whole tool loop is one') },
  // A model that keeps no thinking drops that of earlier turns by itself.
  isIdleOn: ({ model, history }, { keep }) => !holds(history, 'thinking') || (!model.keepsThinking && keep === 1),
  create({ keep }, { model }) {
    const withEdit = createContextEdit({
      type: 'clear_thinking_20251015',
      keep: { type: 'thinking_turns', value: keep },
    });
    return (draft) => {
      const { request } = draft;
      if (['enabled', 'adaptive'].includes(thinkingTypeOf(request, model))) return withEdit(draft);
      if (hasBody(draft.original))
        return withNote(draft, 'The API rejects clear-thinking unless thinking is on, so it is left out.');
      const thinking = model.thinkingTypes?.includes('adaptive')
        ? { type: 'adaptive' }
        : { type: 'enabled', budget_tokens: LEAST_THINKING_TOKENS };
      return withNote(
        withEdit({ ...draft, request: { ...request, params: { ...request.params, thinking } } }),
        'The log does not say whether thinking was on. Clearing it needs that, so it is turned on.',
      );
    };
  },
});
