import type { Engine } from '../../core/engine';
import { readDocument } from '../../core/readers/read-document';
import { ReadError } from '../../core/readers/read-error';
import { lintingOf, lintInSteps } from '../../core/rules/lint';
import type { Analysis } from '../../core/stepper/analyze';
import { analysisOf } from '../analyze';
import { drive } from '../drive';
import { FileError, unlessUnreadable } from '../files/file-error';
import { Project } from '../files/project';
import { plainFinding, unreadableFindings } from '../lint';
import { OpenSource } from '../source/open-source';
import type { Watch } from '../watch';
import { marksOf } from './marks';
import { OpenFile } from './open-file';
import { statusOf } from './status';
import type { Checked, FileContext, Unreadable } from './views';

/** What is wrong with this text, and what should be shown beside it? */
export async function checkFile(
  file: OpenFile,
  context: FileContext & { readonly isEdited: boolean },
  watch: Watch,
): Promise<Checked | { unreadable: Unreadable }> {
  const { name, config, configFile, isEdited } = context;
  const growing = file.analysisFor('check', config);
  const project = new Project(file.host.files.paths, config, configFile);
  const previous = file.checked;
  file.checked = undefined;
  try {
    if (project.isSource(name)) {
      file.source ??= new OpenSource(file.host, name);
      return await file.source.check(
        file.text.whole,
        file.baseline?.text,
        context,
        growing.engine,
        project.lintOptions(name),
      );
    }
    file.source = undefined;
    const analysis = await drive(growing.update(await file.read('check', context)), file.host, watch);
    // A log that changes by itself is new traffic, not an edit.
    const isTraffic = analysis.transcript.kind === 'log' && !isEdited;
    const baseline = isTraffic ? undefined : await baselineOf(file, context, growing.engine, watch);
    const findings = await drive(
      lintInSteps(analysis, { ...project.lintOptions(name), baseline, previous }),
      file.host,
      {
        signal: watch.signal,
      },
    );
    file.checked = lintingOf(analysis, findings);
    return {
      findings: findings.map(plainFinding),
      status: statusOf(analysis, file.host.results),
      ...marksOf(analysis),
    };
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    const { kind, message, position } = error;
    const findings = kind === 'not-a-transcript' ? [] : unreadableFindings(new FileError(name, error), project);
    return { unreadable: { kind, message, position, findings } };
  }
}

async function baselineOf(
  { host, baseline, text }: OpenFile,
  { name, isPrompt, config }: FileContext,
  engine: Engine,
  watch: Watch,
): Promise<Analysis | undefined> {
  if (!baseline || baseline.text === text.whole) return undefined;
  const key = JSON.stringify([config, isPrompt]);
  if (baseline.analysed?.key !== key) {
    const transcript = unlessUnreadable(() => readDocument(baseline.text, name, isPrompt));
    baseline.analysed = { key, analysis: transcript && (await analysisOf(host, transcript, engine, undefined, watch)) };
  }
  return baseline.analysed.analysis;
}
