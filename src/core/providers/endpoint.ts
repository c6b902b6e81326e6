import type { Call } from '../transcript';
import { isRegionalVertexPath } from './anthropic/model-id';

export function endpointOf(url: string): Call['endpoint'] {
  if (/\bbedrock-mantle\b/i.test(url)) return 'bedrock-mantle';
  if (/\/model\/.+\/invoke/.test(url)) return 'bedrock-runtime';
  if (/\/\/\w+\.api\.openai\.com\//i.test(url)) return 'regional-openai';
  return isRegionalVertexPath(url) ? 'regional-vertex' : undefined;
}
