import type { Subject } from '../core/online/job';
import { sampleOf } from '../core/online/verify/sample';
import { type Verification, verifyJob, type VerifyOptions } from '../core/online/verify/verify';
import type { Policy } from '../core/policies/spec';
import { specOfSteps } from '../core/recipes/recipe-file';
import type { Scenario } from '../core/stepper/scenario';
import { drive } from './drive';
import type { Skipped } from './files/file-error';
import { loadRecipe } from './files/replay-inputs';
import type { Host } from './host';
import { type OnlineQuestion, questionOf } from './online';
import { recommendForPaths } from './recommend';
import { loadPolicies, loadSamples } from './samples';
import type { Watch } from './watch';
import type { Workspace } from './workspace';

export type { Verification, VerifyOptions };

interface VerifyQuestion {
  readonly paths: readonly string[];
  readonly scenario: Scenario;
  /** By default, the recipe is the one that `recommend` finds. */
  readonly recipeFile?: string;
}

export async function loadVerifySubject(
  workspace: Workspace,
  { paths, scenario, recipeFile }: VerifyQuestion,
  watch: Watch,
): Promise<{ subject: Subject; skipped: readonly Skipped[] }> {
  const { steps } =
    recipeFile === undefined
      ? (await recommendForPaths(workspace, { paths, scenario, requirements: {} }, watch)).recommendation.recipe
      : await loadRecipe(workspace.host.files, recipeFile);
  const { samples, skipped } = await loadSamples(workspace, paths, scenario, watch);
  const [{ file, traffic }, ...others] = samples;
  const { policies, options } = await loadPolicies(workspace, [specOfSteps(steps)], file, scenario);
  const message = 'It is under another configuration, so verify it by itself.';
  return {
    subject: { traffic, policy: policies[0] as Policy, options, results: workspace.host.results },
    skipped: [...skipped, ...others.flatMap(({ files }) => files.map((path) => ({ path, message })))],
  };
}

/** Does the API bill a sample as forecast, and does the model behave as before? */
export async function verifyOnline(
  host: Host,
  subject: Subject,
  options: VerifyOptions,
  watch: Watch = {},
): Promise<OnlineQuestion<Verification>> {
  const sample = await drive(sampleOf(subject), host, watch);
  const { job, result } = verifyJob(subject, sample, options);
  const question = questionOf(host, job, result, (verification) => ({
    sentence: verification.sentences.join(' '),
    verification,
  }));
  return {
    ...question,
    describe(baseUrl) {
      const consent = question.describe(baseUrl);
      return consent && `${consent} No tool is run.\n\n${sample.untested.join(' ')}`;
    },
  };
}
