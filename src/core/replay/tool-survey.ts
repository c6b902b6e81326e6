import { oneToolList } from '../policies/one-tool-list';
import { fingerprintsOf, type Policy } from '../policies/spec';
import { TemplateMatcher } from '../templates/match';
import { type Call, type Hash, hashValue } from '../transcript';

/**
 * For a replay that streams: tells the few calls that it must be shown beforehand, which are the first with each list of
 * tools. Undefined if the policy needs none.
 */
export function createToolSurvey({ steps }: Policy): ((call: Call) => boolean) | undefined {
  const own = steps.filter(({ definition }) => definition.name === oneToolList.name);
  if (own.length === 0) return undefined;
  const [matcher, seen] = [new TemplateMatcher(own.flatMap(fingerprintsOf)), new Set<Hash>()];
  return ({ request }) => {
    const key = hashValue([matcher.match(request)?.fingerprint, request.tools.map(({ hash }) => hash)]);
    return !seen.has(key) && Boolean(seen.add(key));
  };
}
