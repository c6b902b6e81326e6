import { type Analysis, analyze, type Engine, isEditable, lint, placeBreakpoints, readDocument } from '../../core';
import type { Handlers } from '../../rpc';
import { unlessUnreadable } from '../../service/files/file-error';
import { Project } from '../../service/files/project';
import { plainFinding } from '../../service/lint';
import type { FileContext, WorkerApi } from './api';
import { engineOf, type OpenFile, type OpenFiles } from './files';
import { unreadableOf } from './growing-text';
import { createHover } from './hover';
import { marksOf } from './marks';

export function editingHandlers(
  files: OpenFiles,
): Handlers<Pick<WorkerApi, 'check' | 'hover' | 'fixes' | 'placeBreakpoints'>> {
  return {
    check(context) {
      const file = files.open(context.uri);
      const { name, isPrompt, config, configFile, isEdited } = context;
      const engine = engineOf(config, file.meter);
      file.checked = undefined;
      try {
        const analysis = analyze(file.text.read(name, isPrompt), engine);
        // A log that changes by itself is new traffic, not an edit.
        const baseline =
          analysis.transcript.kind === 'log' && !isEdited ? undefined : baselineOf(file, context, engine);
        const findings = lint(analysis, {
          ...new Project(files.host.files.paths, config, configFile).lintOptions(name),
          baseline,
        });
        file.checked = { analysis, findings };
        return { findings: findings.map(plainFinding), ...marksOf(analysis) };
      } catch (error) {
        return { unreadable: unreadableOf(error) };
      }
    },
    hover({ uri, offset }) {
      const checked = files.find(uri)?.checked;
      return checked && (checked.hover ??= createHover(checked.analysis))(offset);
    },
    fixes({ uri, startOffset, endOffset }) {
      return (files.find(uri)?.checked?.findings ?? []).flatMap(({ range, fixes }, findingIndex) =>
        range.start.offset <= endOffset && startOffset <= range.end.offset
          ? fixes().map((fix) => ({ ...fix, findingIndex }))
          : [],
      );
    },
    placeBreakpoints({ uri }) {
      const analysis = files.find(uri)?.checked?.analysis;
      if (!analysis || !isEditable(analysis))
        throw new Error('Breakpoints can be placed in a Messages API body, a message list or a request log.');
      const placement = placeBreakpoints(analysis);
      if (!placement) throw new Error('The price of this model is not known, so placements cannot be ranked.');
      return placement;
    },
  };
}

function baselineOf(
  { baseline, text }: OpenFile,
  { name, isPrompt, config }: FileContext,
  engine: Engine,
): Analysis | undefined {
  if (!baseline || baseline.text === text.whole) return undefined;
  const key = JSON.stringify([config, isPrompt]);
  if (baseline.analysed?.key !== key) {
    baseline.analysed = {
      key,
      analysis: unlessUnreadable(() => analyze(readDocument(baseline.text, name, isPrompt), engine)),
    };
  }
  return baseline.analysed.analysis;
}
