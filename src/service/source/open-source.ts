import type { Engine } from '../../core/engine';
import type { LintOptions } from '../../core/rules/lint';
import type { SourceAnalysis } from '../../core/rules/source/analysis';
import { lintSource } from '../../core/rules/source/lint-source';
import type { Checked, HoverText } from '../editor/views';
import type { Files } from '../host';
import { plainFinding } from '../lint';
import { lensesOf, sourceHoverAt, type SourceMark, sourceMarksOf } from './marks';
import { SourceReader } from './source-reader';

/** A source file that is open in the editor, with what a keystroke need not work out again. */
export class OpenSource {
  private readonly reader: SourceReader;
  private baseline?: { readonly text: string; readonly engine: Engine; readonly analysis: SourceAnalysis | undefined };
  private marks: readonly SourceMark[] = [];

  constructor(
    private readonly files: Files,
    private readonly name: string,
  ) {
    this.reader = new SourceReader(files, name);
  }

  async check(text: string, baselineText: string | undefined, engine: Engine, options: LintOptions): Promise<Checked> {
    this.marks = [];
    const analysis = await this.reader.analyze(text, engine);
    if (baselineText !== undefined && (this.baseline?.text !== baselineText || this.baseline.engine !== engine)) {
      const before =
        baselineText === text
          ? analysis
          : await new SourceReader(this.files, this.name).analyze(baselineText, engine).catch(() => undefined);
      this.baseline = { text: baselineText, engine, analysis: before };
    }
    const findings = lintSource(analysis, options, baselineText === text ? undefined : this.baseline?.analysis);
    this.marks = sourceMarksOf(analysis);
    return { findings: findings.map(plainFinding), lenses: lensesOf(this.marks), spans: [] };
  }

  hoverAt(offset: number): HoverText | undefined {
    return sourceHoverAt(this.marks, offset);
  }
}
