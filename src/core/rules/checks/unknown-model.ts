import { eachRequest, type Rule } from '../rule';

export const unknownModel: Rule = {
  id: 'unknown-model',
  title: 'Unknown model',
  severity: 'info',
  check: eachRequest('steps', function* (request) {
    const { isListed, price, assumption, id } = request.layout.model;
    if (!isListed && !price && assumption) yield { request, path: ['model'], group: id, message: assumption };
  }),
};
