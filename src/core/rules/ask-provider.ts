import { providerOf } from '../providers/registry';
import type { Mend, RejectionKind } from '../providers/rejection';
import type { Fix } from './finding';
import { removeBlocks } from './fixes/content';
import { fixOf, removeValues, replaceValue } from './fixes/json-edits';
import { eachRequest, type Rule } from './rule';

/** A rule that reports what each request's own vendor rejects. */
export function askProvider(id: RejectionKind, title: string): Rule {
  return {
    id,
    title,
    severity: 'error',
    ignoresWording: true,
    check: eachRequest('unproven', function* (request, { steps }) {
      for (const { mend, ...rejection } of providerOf(request.model).rejections?.[id](request, steps) ?? [])
        yield { ...rejection, request, ...(mend && { fixes: () => [fixFor(mend)] }) };
    }),
  };
}

function fixFor(mend: Mend): Fix | undefined {
  if ('removes' in mend) return fixOf(mend.title, true, removeValues([mend.removes]));
  if ('removesBlocks' in mend) return fixOf(mend.title, true, removeBlocks(mend.removesBlocks));
  return fixOf(mend.title, true, replaceValue(mend.replaces, JSON.stringify(mend.value)));
}
