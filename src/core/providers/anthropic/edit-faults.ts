import {
  asArray,
  asNumber,
  asObject,
  asString,
  type JsonObject,
  type JsonPath,
  LEAST_COMPACTION_TOKENS,
} from '../../transcript';
import { formatCount } from '../../wording';
import type { Layout } from '../layout';
import { thinkingTypeOf } from '../model';
import { replySettingsOf, type UsedSetting } from './exclusions';

type Subject = Pick<Layout, 'request' | 'model'>;

/** What the API rejects in a request's `compaction` and `context_management`, each with its place. */
export function* editFaultsOf(subject: Subject): Iterable<[JsonPath, string]> {
  const { params } = subject.request;
  if (params.compaction) yield* onDemandFaultsOf(subject);
  const { edits = [] } = asObject(params.context_management);
  if (!Array.isArray(edits)) yield [['context_management', 'edits'], '"edits" must be a list.'];
  for (const [index, edit] of asArray(edits).entries()) {
    const message = faultOf(asObject(edit), index, subject);
    if (message) yield [['context_management', 'edits', index], message];
  }
}

function onDemandFaultsOf({ request, model }: Subject): [JsonPath, string][] {
  const { params } = request;
  if (request.model !== null && model.supportsOnDemandCompaction === false)
    return [[['compaction'], `${model.name} has no on-demand compaction. Write the summary with an ordinary request.`]];
  const settings: UsedSetting[] = replySettingsOf(request);
  if (params.context_management) settings.push([['compaction'], 'context_management']);
  if (asArray(params.stop_sequences).length > 0) settings.push([['stop_sequences'], 'stop_sequences']);
  if (params.thread) settings.push([['thread'], 'a thread']);
  if (asNumber(asObject(asObject(params.output_config).task_budget).remaining) !== undefined)
    settings.push([['output_config', 'task_budget', 'remaining'], 'task_budget.remaining']);
  return settings.map(([path, name]) => [
    path,
    `On-demand compaction cannot be combined with ${name}. Leave that out of this request.`,
  ]);
}

function faultOf(edit: JsonObject, index: number, { request, model }: Subject): string | undefined {
  const valueOf = (key: string): number => asNumber(asObject(edit[key]).value) ?? Infinity;
  // Dated types come and go, so only the name before the date is judged.
  switch (/^(.+)_\d{8}$/.exec(asString(edit.type) ?? '')?.[1]) {
    case undefined:
      return 'An edit needs a dated "type", such as clear_tool_uses_20250919.';
    case 'clear_thinking': {
      if (index > 0) return 'clear_thinking must be the first edit.';
      if (valueOf('keep') < 1) return 'clear_thinking must keep at least 1 turn.';
      const isOff = thinkingTypeOf(request, model) === 'disabled';
      return isOff ? 'clear_thinking needs thinking to be enabled or adaptive.' : undefined;
    }
    case 'compact':
      if (model.supportsThresholdCompaction === false) return `${model.name} has no threshold compaction.`;
      return valueOf('trigger') < LEAST_COMPACTION_TOKENS
        ? `The compaction trigger must be at least ${formatCount(LEAST_COMPACTION_TOKENS)} tokens.`
        : undefined;
    default: {
      const bare = ['trigger', 'keep', 'clear_at_least'].find((key) => typeof edit[key] === 'number');
      return bare && `"${bare}" must be an object with a type and a value.`;
    }
  }
}
