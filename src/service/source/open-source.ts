import type { Engine } from '../../core/engine';
import { mayBuildRequest } from '../../core/readers/source/sniff';
import type { LintOptions } from '../../core/rules/lint';
import type { SourceAnalysis } from '../../core/rules/source/analysis';
import { lintSource } from '../../core/rules/source/lint-source';
import type { Checked, FileContext, HoverText } from '../editor/views';
import type { Host } from '../host';
import { plainFinding } from '../lint';
import { lensesOf, sourceHoverAt, type SourceMark, sourceMarksOf } from './marks';
import { Senders } from './senders';
import { SourceReader } from './source-reader';
import { WarmImports } from './warm-imports';

/** A source file that is open in the editor, with what a keystroke need not work out again. */
export class OpenSource {
  private readonly reader: SourceReader;
  private baseline?: { readonly inputs: readonly unknown[]; readonly analysis: SourceAnalysis | undefined };
  private readonly senders: Senders;
  private warm?: { readonly text: string; readonly acceptance?: number; readonly imports: WarmImports };
  private marks: readonly SourceMark[] = [];

  constructor(
    private readonly host: Host,
    private readonly name: string,
  ) {
    this.reader = new SourceReader(host.files, name);
    this.senders = new Senders(host, name);
  }

  async check(
    text: string,
    warmText: string | undefined,
    context: FileContext,
    engine: Engine,
    options: LintOptions,
  ): Promise<Checked> {
    this.marks = [];
    if (context.project && !mayBuildRequest(text))
      return { findings: await this.senders.findingsIn(text, context.project, engine, options), lenses: [], spans: [] };
    const analysis = await this.reader.analyze(text, engine);
    const baseline =
      warmText === undefined
        ? undefined
        : await this.baselineOf(warmText, context, engine, warmText === text ? analysis : undefined);
    const { own, imported } = this.reader.place(
      lintSource(analysis, options, baseline === analysis ? undefined : baseline),
    );
    this.marks = sourceMarksOf(analysis);
    return { findings: own.map(plainFinding), imported, lenses: lensesOf(this.marks), spans: [] };
  }

  hoverAt(offset: number): HoverText | undefined {
    return sourceHoverAt(this.marks, offset);
  }

  /** `unedited` is the analysis of the warm text with its imports as they are saved, if that is at hand. */
  private async baselineOf(
    text: string,
    { baselineCommit: commit, acceptance, acceptedImports = [] }: FileContext,
    engine: Engine,
    unedited: SourceAnalysis | undefined,
  ): Promise<SourceAnalysis | undefined> {
    const { files, git } = this.host;
    const imports = this.reader.neighbourFiles;
    if (this.warm?.text !== text || this.warm.acceptance !== acceptance)
      this.warm = { text, acceptance, imports: new WarmImports(this.host) };
    const warm = this.warm.imports;
    const isHead = commit !== undefined && acceptance === undefined;
    if (commit !== undefined && !isHead) await warm.follow(imports, commit);
    const accepted = await warm.standing(acceptedImports, imports, commit);
    const acceptances = accepted.map((each) => `${each.name} ${each.acceptance}`).join();
    const inputs = [engine, commit, warm, warm.revision, acceptances];
    const kept = this.baseline?.inputs;
    if (inputs.some((input, index) => input !== kept?.[index])) {
      const read = async (file: string): Promise<string | undefined> =>
        accepted.find(({ name }) => name === file)?.text ?? (isHead ? git.textAtCommit(file, commit) : warm.read(file));
      const analysis =
        (imports.length > 0 ? undefined : unedited) ??
        (await new SourceReader(files, this.name, read).analyze(text, engine).catch(() => undefined));
      this.baseline = { inputs, analysis };
    }
    return this.baseline?.analysis;
  }
}
