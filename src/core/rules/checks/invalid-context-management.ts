import { editFaultsOf } from '../../providers/anthropic/edit-faults';
import { eachRequest, type Rule } from '../rule';

export const invalidContextManagement: Rule = {
  id: 'invalid-context-management',
  title: 'Invalid context_management',
  severity: 'error',
  check: eachRequest('unproven', function* (request) {
    for (const [path, message] of editFaultsOf(request.layout))
      yield { request, path, message, group: path[0] === 'context_management' ? undefined : message };
  }),
};
