import ignore, { type Ignore } from 'ignore';
import type { Files } from '../host';
import { ancestorsOf } from './project';

interface Rules {
  readonly folder: string;
  readonly rules: Ignore;
}

/** The `.gitignore` files that apply in a folder, outermost first. */
export class Gitignore {
  private constructor(
    private readonly files: Files,
    private readonly all: readonly Rules[],
  ) {}

  /** Those between the repository's root and a folder. A folder that they ignore was named on purpose, so is exempt. */
  static async above(files: Files, folder: string): Promise<Gitignore> {
    const ancestors = ancestorsOf(files.paths, folder);
    const rootIndex = ancestors.findIndex((ancestor) => files.exists(files.paths.join(ancestor, '.git')));
    const none = new Gitignore(files, []);
    let found = none;
    for (const ancestor of ancestors.slice(1, rootIndex + 1).reverse()) found = await found.enter(ancestor);
    return found.ignores(folder, true) ? none : found;
  }

  /** Adds the folder's own. As in git, one that cannot be read ignores nothing. */
  async enter(folder: string): Promise<Gitignore> {
    const text = await this.files.readText(this.files.paths.join(folder, '.gitignore')).catch(() => undefined);
    return text === undefined ? this : new Gitignore(this.files, [...this.all, { folder, rules: ignore().add(text) }]);
  }

  ignores(path: string, isFolder: boolean): boolean {
    return this.all.reduce((wasIgnored, { folder, rules }) => {
      const { ignored, unignored } = rules.test(this.files.paths.relative(folder, path) + (isFolder ? '/' : ''));
      return ignored || (wasIgnored && !unignored);
    }, false);
  }
}
