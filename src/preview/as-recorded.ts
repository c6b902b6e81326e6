import type { PreviewScenario } from '../protocol';

/** The controls untouched. Kept out of the protocol, whose schemas the worker and the webview do not load. */
export const AS_RECORDED: PreviewScenario = { spec: 'as-recorded', caching: 'as-written' };

export function isAsRecorded({ spec, model, caching, ttl }: PreviewScenario): boolean {
  return spec === 'as-recorded' && model === undefined && caching === 'as-written' && ttl === undefined;
}
