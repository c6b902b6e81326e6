import type { Host } from '../host';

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
  async follow(saved: readonly { readonly name: string; readonly text: string }[], commit: string): Promise<void> {
    if (this.committed?.commit !== commit) this.committed = { commit, texts: new Map() };
    const { texts } = this.committed;
    for (const { name, text } of saved) {
      if ((this.texts.get(name) ?? text) === text) continue;
      if (!texts.has(name)) texts.set(name, await this.host.git.textAtCommit(name, commit).catch(() => undefined));
      if (unix(texts.get(name)) !== unix(text)) continue;
      this.texts.set(name, text);
      this.revision++;
    }
  }
}
