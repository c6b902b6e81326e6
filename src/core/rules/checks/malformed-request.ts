import { nodesOf } from '../../transcript';
import { excerptOf } from '../../wording';
import { eachRequest, type Rule } from '../rule';
import { atBlock, atMessage, blocksOf } from '../../providers/runs';

const ROLES = new Set(['user', 'assistant', 'system']);

export const malformedRequest: Rule = {
  id: 'malformed-request',
  title: 'Malformed request',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    const { history, params } = request.layout.request;
    if (!history) {
      const message =
        'messages' in params ? '"messages" must be a list.' : '"messages" must hold at least one message.';
      yield { request, path: ['messages'], message };
    }
    for (const node of nodesOf(history).filter(({ message }) => !ROLES.has(message.role))) {
      const message = `The role must be user, assistant or system, not "${excerptOf(node.message.role, 30)}".`;
      yield { ...atMessage(request, node), message };
    }
    for (const located of blocksOf(request).filter(({ block }) => block.data.type === undefined)) {
      yield { ...atBlock(request, located), message: 'A content block must have a "type".' };
    }
  }),
};
