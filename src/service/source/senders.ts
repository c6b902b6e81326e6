import type { Engine } from '../../core/engine';
import type { LintOptions } from '../../core/rules/lint';
import { lintSource } from '../../core/rules/source/lint-source';
import { SOURCE_FILE } from '../../core/readers/source/sniff';
import type { FileContext } from '../editor/views';
import { findFiles } from '../files/find-files';
import type { Host } from '../host';
import type { PlainFinding } from '../lint';
import { Workspace } from '../workspace';
import { withFindings } from './once';
import { SourceReader } from './source-reader';

type Project = NonNullable<FileContext['project']>;

/** One search of a folder serves all the files that are open in it. */
const searches = new WeakMap<Host, { readonly key: string; readonly files: Promise<string[]> }>();

function sendingFilesIn(host: Host, project: Project): Promise<string[]> {
  const [key, kept] = [JSON.stringify(project), searches.get(host)];
  if (kept?.key === key) return kept.files;
  const search = { followsGitignore: true, findsSource: true, opensNothing: true };
  const files = findFiles(new Workspace(host), [project.folder], search).then(
    ({ found }) => found.map(({ file }) => file).filter((file) => SOURCE_FILE.test(file)),
    () => [],
  );
  searches.set(host, { key, files });
  return files;
}

/** The files that send the prompts of an open file, whether or not they are open themselves. */
export class Senders {
  private found?: { readonly key: string; readers: Map<string, SourceReader> };
  private text = '';

  constructor(
    private readonly host: Host,
    private readonly name: string,
  ) {}

  /** The faults that are written in `text`, which need not be saved. */
  async findingsIn(text: string, project: Project, engine: Engine, options: LintOptions): Promise<PlainFinding[]> {
    this.text = text;
    const key = JSON.stringify(project);
    if (this.found?.key !== key) this.found = { key, readers: await this.search(project) };
    const { readers } = this.found;
    const findings: PlainFinding[] = [];
    for (const [file, reader] of readers) {
      // Trouble with a sender is reported in the sender.
      const analysis = await this.host.files
        .readText(file)
        .then((sender) => reader.analyze(sender, engine))
        .catch(() => undefined);
      if (!reader.imports(this.name)) readers.delete(file);
      const { imported } = reader.place(analysis ? lintSource(analysis, options) : []);
      findings.push(...imported.flatMap(({ path, finding }) => (path === this.name ? finding : [])));
    }
    return withFindings([], findings);
  }

  private async search(project: Project): Promise<Map<string, SourceReader>> {
    const { files } = this.host;
    const read = async (file: string): Promise<string> => (file === this.name ? this.text : files.readText(file));
    // A sender names this file, or the folder whose index passes it on.
    const names = this.name.replace(SOURCE_FILE, '').split(/[\\/]/).slice(-2);
    const readers = new Map<string, SourceReader>();
    for (const file of await sendingFilesIn(this.host, project)) {
      const sender = await files.readText(file).catch(() => '');
      if (names.some((name) => sender.includes(name))) readers.set(file, new SourceReader(files, file, read));
    }
    return readers;
  }
}
