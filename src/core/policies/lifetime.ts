import { type Call, callWithRequest, changedRequest, createCaching, type Ttl, without } from '../transcript';
import { choice, definePolicy, draftWithRequest, type PolicyStep } from './policy';

export const lifetime = definePolicy({
  name: 'lifetime',
  kind: 'repair',
  title: 'Set the lifetime',
  description: 'Leaves the breakpoints where they are, and gives them all one lifetime.',
  options: {
    ttl: choice(['1h', '5m', 'off'], 'The lifetime of every breakpoint; off removes them'),
    calls: choice(['all', 'main', 'subagents'], "Whose calls it is for, in an agent's log"),
  },
  create({ ttl, calls }) {
    // Automatic caching takes the marker off every block, and leaves only its own parameter.
    const mark = createCaching(ttl === 'off' ? { mode: 'automatic' } : { mode: 'as-written', ttl });
    return (draft) => {
      if (!isFor(calls, draft.original)) return draft;
      const { request } = mark(callWithRequest(draft.original, draft.request));
      return draftWithRequest(
        draft,
        ttl === 'off' ? changedRequest(request, { params: without(request.params, 'cache_control') }) : request,
      );
    };
  },
});

function isFor(whose: unknown, { thread }: Call): boolean {
  return whose === 'all' || whose === (thread?.startsWith('agent ') ? 'subagents' : 'main');
}

/** Whether the step sets a lifetime for calls of which there are none, such as those of subagents. */
export function isForNoneOf({ definition, values }: PolicyStep, calls: readonly Call[]): boolean {
  return definition === lifetime && !calls.some((call) => isFor(values.calls, call));
}

/** The lifetime that the step gives every one of these calls, if that is what it does. */
export function commonTtlOf({ definition, values }: PolicyStep, calls: readonly Call[]): Ttl | undefined {
  const isForAll = definition === lifetime && calls.every((call) => isFor(values.calls, call));
  return isForAll && values.ttl !== 'off' ? (values.ttl as Ttl) : undefined;
}
