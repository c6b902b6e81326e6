import type { AcceptedImport } from '../editor/views';
import type { Host } from '../host';

type Saved = Pick<AcceptedImport, 'name' | 'text'>;

const unix = (text: string | undefined): string | undefined => text?.replaceAll('\r\n', '\n');

/** The versions of imported files that go with a baseline that git does not hold: each as it was first seen. */
export class WarmImports {
  private readonly texts = new Map<string, string>();
  private committed?: { readonly commit: string; readonly texts: Map<string, string | undefined> };
  /** Goes up whenever a version is replaced. */
  revision = 0;

  constructor(private readonly host: Host) {}

  async read(file: string): Promise<string> {
    const text = this.texts.get(file) ?? (await this.host.files.readText(file));
    this.texts.set(file, text);
    return text;
  }

  /** A file that is as git HEAD has it, after a checkout or a commit, is warm whatever was accepted before. */
  async follow(saved: readonly Saved[], commit: string): Promise<void> {
    for (const { name, text } of saved) {
      if ((this.texts.get(name) ?? text) === text || (await this.committedText(name, commit)) !== unix(text)) continue;
      this.texts.set(name, text);
      this.revision++;
    }
  }

  /** Those that were accepted in their own file, and that no checkout or commit of it has overtaken. */
  async standing(
    accepted: readonly AcceptedImport[],
    saved: readonly Saved[],
    commit: string | undefined,
  ): Promise<AcceptedImport[]> {
    const standing: AcceptedImport[] = [];
    for (const each of accepted) {
      const file = saved.find(({ name }) => name === each.name);
      if (!file) continue;
      const committed = commit === undefined ? unix(each.headText) : await this.committedText(each.name, commit);
      if (committed === unix(each.headText) && committed !== unix(file.text)) standing.push(each);
    }
    return standing;
  }

  private async committedText(name: string, commit: string): Promise<string | undefined> {
    if (this.committed?.commit !== commit) this.committed = { commit, texts: new Map() };
    const { texts } = this.committed;
    if (!texts.has(name)) texts.set(name, unix(await this.host.git.textAtCommit(name, commit).catch(() => undefined)));
    return texts.get(name);
  }
}
