// What the API takes in any request. What differs by model is in the catalogue.

export const CALL_ID = /^[\w-]+$/;
export const TOOL_NAME = /^[\w-]{1,64}$/;
export const EFFORTS: readonly string[] = ['low', 'medium', 'high', 'xhigh', 'max'];

/** From this API version on, no model takes a sampling setting. */
export const API_VERSION_WITHOUT_SAMPLING = '2026-10-21';
export const LEAST_TOP_P_WITH_THINKING = 0.95;

/** Over all strict schemas of a request together. */
export const STRICT_LIMITS = { tools: 20, optionalParameters: 24, unionParameters: 16 } as const;

export const IMAGE_TYPES: readonly string[] = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'];
export const IMAGE_LIMITS = {
  sidePixels: 8000,
  /** With more images than this, `sidePixelsAmongMany` applies to all of them. */
  few: 20,
  sidePixelsAmongMany: 2000,
  megabytes: 10,
  megabytesOnCloud: 5,
} as const;

export function mostImages(contextWindowTokens: number | null): number {
  return contextWindowTokens !== null && contextWindowTokens <= 200_000 ? 100 : 600;
}

/** Besides `type` and `cache_control`. Other kinds of block change too often to be judged. */
export const FIELDS_BY_BLOCK_TYPE: ReadonlyMap<string, readonly string[]> = new Map([
  ['text', ['text', 'citations']],
  ['image', ['source', 'transformations']],
  ['document', ['source', 'citations', 'context', 'title']],
  ['search_result', ['content', 'source', 'title', 'citations']],
  ['thinking', ['thinking', 'signature']],
  ['redacted_thinking', ['data']],
  ['tool_use', ['id', 'name', 'input', 'caller', 'toolset_name']],
  ['server_tool_use', ['id', 'name', 'input', 'caller']],
  ['tool_result', ['tool_use_id', 'content', 'is_error', 'status', 'toolset_name']],
]);
