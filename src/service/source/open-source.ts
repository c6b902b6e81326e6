import type { Engine } from '../../core/engine';
import type { LintOptions } from '../../core/rules/lint';
import type { SourceAnalysis } from '../../core/rules/source/analysis';
import { lintSource } from '../../core/rules/source/lint-source';
import type { Checked, HoverText } from '../editor/views';
import type { Host } from '../host';
import { plainFinding } from '../lint';
import { lensesOf, sourceHoverAt, type SourceMark, sourceMarksOf } from './marks';
import { SourceReader } from './source-reader';

/** The version of a file that is warm. Without a commit, the files that it imports count as they are saved. */
interface Warm {
  readonly text: string;
  readonly commit: string | undefined;
}

/** A source file that is open in the editor, with what a keystroke need not work out again. */
export class OpenSource {
  private readonly reader: SourceReader;
  private baseline?: { readonly inputs: readonly unknown[]; readonly analysis: SourceAnalysis | undefined };
  private marks: readonly SourceMark[] = [];

  constructor(
    private readonly host: Host,
    private readonly name: string,
  ) {
    this.reader = new SourceReader(host.files, name);
  }

  async check(text: string, warm: Warm | undefined, engine: Engine, options: LintOptions): Promise<Checked> {
    this.marks = [];
    const analysis = await this.reader.analyze(text, engine);
    const baseline = warm && (await this.baselineOf(warm, engine, warm.text === text ? analysis : undefined));
    const findings = lintSource(analysis, options, baseline === analysis ? undefined : baseline);
    this.marks = sourceMarksOf(analysis);
    return { findings: findings.map(plainFinding), lenses: lensesOf(this.marks), spans: [] };
  }

  hoverAt(offset: number): HoverText | undefined {
    return sourceHoverAt(this.marks, offset);
  }

  /** `unedited` is the analysis of the warm text with its imports as they are saved, if that is at hand. */
  private async baselineOf(
    { text, commit }: Warm,
    engine: Engine,
    unedited: SourceAnalysis | undefined,
  ): Promise<SourceAnalysis | undefined> {
    const { files, git } = this.host;
    const imports = this.reader.neighbourFiles;
    const inputs = [text, engine, commit, ...(commit === undefined ? imports.map((file) => file.text) : [])];
    const kept = this.baseline?.inputs;
    if (kept?.length !== inputs.length || inputs.some((input, index) => input !== kept[index])) {
      const atCommit = commit === undefined ? undefined : (file: string) => git.textAtCommit(file, commit);
      const analysis =
        (atCommit && imports.length > 0 ? undefined : unedited) ??
        (await new SourceReader(files, this.name, atCommit).analyze(text, engine).catch(() => undefined));
      this.baseline = { inputs, analysis };
    }
    return this.baseline?.analysis;
  }
}
