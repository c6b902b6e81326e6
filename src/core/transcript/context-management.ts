// The `context_management` of a request, which policies write and a provider carries out.
import { asArray, asObject, type JsonObject } from './json';
import type { Request } from './request';

export const CLEARING_DEFAULTS = { triggerTokens: 100_000, keptToolUses: 3 } as const;

/** The API's floor for the trigger of threshold compaction. */
export const LEAST_COMPACTION_TOKENS = 50_000;

export const CLEARED_NOTE = 'cleared by the server';

/** The entry of `context_management.edits` whose type starts with `name`. */
export function contextEditOf({ params }: Request, name: string): JsonObject | undefined {
  const edits = asArray(asObject(params.context_management).edits).map(asObject);
  return edits.find(({ type }) => typeof type === 'string' && type.startsWith(`${name}_`));
}
