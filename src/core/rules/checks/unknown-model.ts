import { eachRequest, type Rule } from '../rule';

export const unknownModel: Rule = {
  id: 'unknown-model',
  title: 'Unknown model',
  severity: 'info',
  check: eachRequest('requests', function* (request) {
    const { standing, price, assumption, id } = request.layout.model;
    if (standing === 'unknown' && !price && assumption)
      yield { request, path: ['model'], group: id, message: assumption };
  }),
};
