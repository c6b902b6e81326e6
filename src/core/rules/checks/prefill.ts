import { eachRequest, type Rule } from '../rule';
import { atMessage, isSavedChat } from '../runs';

export const prefill: Rule = {
  id: 'prefill',
  title: 'Prefill on a model without it',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    const { model, request: body } = request.layout;
    const last = body.history;
    if (last?.message.role !== 'assistant' || isSavedChat(request) || body.params.compaction) return;
    // A reply that paused in a server tool, or after compacting, is sent back to be continued.
    const isPaused = last.message.blocks.some(({ type }) => type.endsWith('_tool_use') || type === 'compaction');
    if (isPaused || last.message.blocks.at(-1)?.type !== 'text' || !model.isListed || model.generation < 4.6) return;
    yield {
      ...atMessage(request, last),
      group: '',
      message: `${model.name} does not take a prefill: the last message must not be the assistant's.`,
    };
  }),
};
