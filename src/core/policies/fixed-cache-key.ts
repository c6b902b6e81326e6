import { providerOf } from '../providers/registry';
import { keyOf } from '../templates/units';
import { definePolicy } from './policy';

export const fixedCacheKey = definePolicy({
  name: 'fixed-cache-key',
  kind: 'repair',
  title: 'Fix the cache key',
  description: 'Gives all requests of a template one cache key, where the vendor keeps a cache for each key.',
  options: {},
  create: (_, { model }) => {
    const field = providerOf(model).cacheKeyField;
    return (draft) => {
      const { request, matched } = draft;
      if (field === undefined || request.native?.params[field] === undefined) return draft;
      const params = { ...request.native.params, [field]: `prompt-${keyOf(matched?.fingerprint ?? '')}` };
      return { ...draft, request: { ...request, native: { ...request.native, params } } };
    };
  },
});
