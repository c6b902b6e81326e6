// A request that continues a message thread holds only its new messages, and the server only ever appends them.
import { type Call, createGraft, lengthOf, prefixOf, type Request } from '../transcript';
import { listOf } from '../wording';
import type { Stage, PolicyStep } from './policy';
import type { Policy } from './spec';

/** The server carries these out, or they change each message once, as it is first sent. */
const TRIMS_IN_A_THREAD = new Set(['cap-tool-results', 'clear-tool-uses', 'clear-thinking', 'compact']);

export const THREAD_ADVICE =
  "A message thread sends only new messages, so earlier ones can be trimmed only when it starts. The SDK's tool runner uses a thread unless you give it thread: false.";

function needsWholeHistory({ definition, values }: PolicyStep): boolean {
  if (definition.kind === 'source') return definition.editsHistory(values);
  return definition.kind === 'trim' && !TRIMS_IN_A_THREAD.has(definition.name);
}

/** Undefined if the whole policy works in a thread. */
export function threadNoteOf({ steps }: Policy): string | undefined {
  const names = steps.filter(needsWholeHistory).map(({ definition }) => definition.name);
  return names.length > 0 ? `Left out while a thread goes on: ${listOf(names)}. ${THREAD_ADVICE}` : undefined;
}

/** What can be applied to a request that continues a thread. */
export function forNewMessages(policy: Policy): Policy {
  return { ...policy, steps: policy.steps.filter((step) => !needsWholeHistory(step)) };
}

/** What the server would hold if the library applied the policy to these calls, whose threads a reader has joined. */
export function asShippedInThreads(policy: Policy, calls: readonly Call[]): Policy {
  const openingLengths = new Map<string, number>();
  const openingLengthOf = ({ continues, request }: Call): number =>
    continues === undefined ? lengthOf(request.history) : (openingLengths.get(continues) ?? 0);
  for (const call of calls) if (call.reply?.id) openingLengths.set(call.reply.id, openingLengthOf(call));
  const shipped = ({ definition, values }: PolicyStep): PolicyStep => ({
    definition: { ...definition, create: (...given) => onOpening(definition.create(...given), openingLengthOf) },
    values,
  });
  return { ...policy, steps: policy.steps.map((step) => (needsWholeHistory(step) ? shipped(step) : step)) };
}

/** Applies a stage to the request that opened the thread, and appends the later messages as they are. */
function onOpening(stage: Stage, openingLengthOf: (call: Call) => number): Stage {
  const graft = createGraft();
  return (draft) => {
    const { request, original } = draft;
    const laterCount = lengthOf(original.request.history) - openingLengthOf(original);
    const openingOf = (whole: Request): Request => ({
      ...whole,
      history: prefixOf(whole.history, lengthOf(whole.history) - laterCount),
    });
    const opening = openingOf(request);
    const staged = stage({
      ...draft,
      request: opening,
      original: { ...original, request: openingOf(original.request) },
    });
    if (staged.request === opening) return { ...staged, request, original };
    const history = graft(request.history, lengthOf(opening.history), staged.request.history);
    return { ...staged, request: { ...staged.request, history }, original };
  };
}
