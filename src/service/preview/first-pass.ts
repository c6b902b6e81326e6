import type { Engine } from '../../core/engine';
import { LIMITS } from '../../core/readers/read-error';
import type { Skim } from '../../core/readers/skim';
import { isSimulated } from '../../core/providers/model';
import type { UsageStep } from '../../core/stepper/step';
import { Stepper } from '../../core/stepper/stepper';
import { SkimmedLogs } from '../../core/traffic/skimmed-logs';
import { asOwn } from '../../core/traffic/traffic';
import { aboutOf, type Call } from '../../core/transcript';
import type { Work } from '../../core/work';
import { drive } from '../drive';
import type { OpenFile } from '../editor/open-file';
import type { FileContext } from '../editor/views';
import { LogFile } from '../traffic/log-file';
import type { Watch } from '../watch';
import { Workspace } from '../workspace';
import { figuresOf, type Summary } from './summary';

/** A smaller log is read whole in about half a second. */
const LEAST_BYTES = 10_000_000;

/** The summary of a large log from its usage alone, to show while its text is read. Undefined if it has no such pass. */
export async function firstPassOf(
  file: OpenFile,
  { name, config }: FileContext,
  watch: Watch,
): Promise<Summary | undefined> {
  const { host } = file;
  const sizeBytes = host.files.stateOf(name)?.sizeBytes ?? 0;
  if (sizeBytes < LEAST_BYTES || sizeBytes > LIMITS.fileBytes) return undefined;
  const skim = await LogFile.skim(new Workspace(host), name, watch);
  const { engine } = file.analysisFor('preview', config);
  return skim && drive(skimmedSummaryOf(skim, engine), host, { signal: watch.signal });
}

/** Undefined unless the usage of every call gives its cost. */
function* skimmedSummaryOf(skim: Skim, engine: Engine): Work<Summary | undefined> {
  const [logs, stepper] = [new SkimmedLogs(), new Stepper(engine)];
  logs.add(skim);
  const [calls, steps]: [Call[], UsageStep[]] = [[], []];
  yield* logs.visitInOrder(({ start: { thread } }, skimmed, index) => {
    const call = { ...skimmed, thread };
    calls.push(call);
    steps.push(stepper.stepUsage(asOwn(call), index));
  });
  if (steps.length === 0 || !steps.every(({ cost, model }) => cost && isSimulated(model))) return undefined;
  const reviewed = steps.map((step) => stepper.review(step.index, step));
  const { title, project, startMs } = aboutOf({ labels: skim.labels(), calls });
  return { ...figuresOf(reviewed, calls), title, project, startMs, isSimulated: true, expiresAtMs: null };
}
