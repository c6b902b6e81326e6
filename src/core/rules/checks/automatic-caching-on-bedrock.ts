import { automaticTtl, nameIn } from '../../transcript';
import { eachRequest, type Rule } from '../rule';

export const automaticCachingOnBedrock: Rule = {
  id: 'automatic-caching-on-bedrock',
  title: 'Automatic caching on Bedrock',
  severity: 'warning',
  check: eachRequest('unproven', function* (request) {
    const { model, request: body } = request.layout;
    const { endpoint } = request.call;
    if (!automaticTtl(body) || endpoint === 'bedrock-mantle') return;
    const isInvokeModel = endpoint === 'bedrock-runtime' || nameIn(body.params.anthropic_version).startsWith('bedrock');
    if (!isInvokeModel && model.platform !== 'bedrock') return;
    const effect = isInvokeModel
      ? "Bedrock's InvokeModel rejects a top-level cache_control."
      : 'Bedrock rejects a top-level cache_control on InvokeModel, and takes it only on its bedrock-mantle endpoint.';
    yield {
      request,
      path: ['cache_control'],
      severity: isInvokeModel ? 'error' : 'warning',
      message: `${effect} Put a marker on the last block instead.`,
    };
  }),
};
