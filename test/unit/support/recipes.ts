import { recommend } from '../../../src/core/recipes/recommend';
import { deriveProbes } from '../../../src/core/replay/recall/derive';
import { ProbeBench } from '../../../src/core/replay/recall/recall';
import { finish } from '../../../src/core/work';
import { trafficOf } from './requests';

export function recipeFor(
  input,
  requirements = {},
  { probes = [], ...options }: Record<string, unknown> & { probes?: never[] } = {},
) {
  const traffic = trafficOf(input);
  const bench = new ProbeBench(traffic, [...probes, ...finish(deriveProbes(traffic))]);
  return finish(recommend([{ traffic, bench }], { recallFloor: 0.9, ...requirements }, options)).recipe;
}
