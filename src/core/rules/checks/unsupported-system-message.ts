import { eachRequest, type Rule } from '../rule';
import { atMessage, runsOf } from '../../providers/runs';

export const unsupportedSystemMessage: Rule = {
  id: 'unsupported-system-message',
  title: 'System message on a model without them',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    const { model, request: body } = request.layout;
    const node = runsOf(request).find(({ role }) => role === 'system')?.nodes[0];
    if (!node || body.model === null || model.supportsSystemMessages !== false) return;
    const isTolerated = model.toleratesSystemMessages;
    yield {
      ...atMessage(request, node),
      group: model.id,
      severity: isTolerated ? 'info' : 'error',
      message: isTolerated
        ? `${model.name} is not listed as taking system messages. It has been seen to accept them; whether it heeds them is not known.`
        : `${model.name} does not take a system message among the messages. Use the top-level "system".`,
    };
  }),
};
