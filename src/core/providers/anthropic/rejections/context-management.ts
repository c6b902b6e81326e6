import type { Rejection, SentBody } from '../../rejection';
import { editFaultsOf } from '../edit-faults';

export function* contextManagementRejections(request: SentBody): Iterable<Rejection> {
  for (const [path, message] of editFaultsOf(request.layout))
    yield { request, path, message, group: path[0] === 'context_management' ? undefined : message };
}
