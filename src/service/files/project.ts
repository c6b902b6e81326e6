import { type Config, CONFIG_FILE_NAME, parseConfig } from '../../core/config/config';
import { DATA_FILE, PROMPT_FILE, SNIFFED_FILE } from '../../core/readers/sniff';
import { SOURCE_FILE } from '../../core/readers/source/sniff';
import type { LintOptions } from '../../core/rules/lint';
import { RULES } from '../../core/rules/registry';
import { type Files, isStdin, type Paths } from '../host';
import { inFile } from './file-error';
import { createMatcher } from './patterns';

/** A configuration with the folder that its patterns are relative to. */
export class Project {
  private readonly matchers = new Map<string, ReturnType<typeof createMatcher>>();

  constructor(
    private readonly paths: Paths,
    readonly config: Config = {},
    readonly file?: string,
  ) {}

  get folder(): string {
    return this.paths.dirname(locationOf(this.paths, this.file ?? CONFIG_FILE_NAME));
  }

  isPrompt(file: string): boolean {
    return PROMPT_FILE.test(file) || this.matches(file, this.config.prompts);
  }

  /** Code, unless the configuration says that it is a prompt. */
  isSource(file: string): boolean {
    return SOURCE_FILE.test(file) && !this.isPrompt(file);
  }

  /** Whether a source file that is found in a folder is left in by the configuration. */
  coversSource(file: string): boolean {
    const { include, exclude } = this.config;
    return this.isSource(file) && (!include || this.matches(file, include)) && !this.matches(file, exclude);
  }

  /** Any text file that the user names may be a prompt. Standard input has no name, and must be a transcript. */
  mayBePrompt(namedFile: string): boolean {
    return this.isPrompt(namedFile) || !(isStdin(namedFile) || DATA_FILE.test(namedFile));
  }

  /** Whether a file that is found in a folder is worth opening. */
  covers(file: string): boolean {
    const { include, exclude } = this.config;
    const isIncluded = include ? this.matches(file, include) : SNIFFED_FILE.test(file) || PROMPT_FILE.test(file);
    return (isIncluded || this.matches(file, this.config.prompts)) && !this.matches(file, exclude);
  }

  excludes(file: string): boolean {
    return this.matches(file, this.config.exclude);
  }

  /** Whether a folder, or all that is in it, is excluded. */
  excludesFolder(folder: string): boolean {
    return this.matches(this.paths.join(folder, '*'), this.config.exclude);
  }

  lintOptions(file: string): LintOptions {
    const { rules, ignore = {}, fallbackModels } = this.config;
    const patternsFor = (id: string): string[] =>
      Object.entries(ignore).flatMap(([pattern, ids]) => (ids.includes(id) || ids.includes('*') ? pattern : []));
    const off = RULES.filter(({ id }) => this.matches(file, patternsFor(id))).map(({ id }) => [id, 'off'] as const);
    return { severities: { ...rules, ...Object.fromEntries(off) }, fallbackModels };
  }

  private matches(file: string, patterns: readonly string[] = []): boolean {
    if (patterns.length === 0) return false;
    const key = patterns.join('\n');
    const matcher = this.matchers.get(key) ?? createMatcher(patterns);
    this.matchers.set(key, matcher);
    return matcher(this.paths.relative(this.folder, locationOf(this.paths, file)));
  }
}

/** Standard input counts as a file in the working folder. */
function locationOf(paths: Paths, file: string): string {
  return paths.resolve(isStdin(file) ? '-' : file);
}

/** From the path itself up to the root. */
export function ancestorsOf(paths: Paths, start: string): string[] {
  const path = locationOf(paths, start);
  return paths.dirname(path) === path ? [path] : [path, ...ancestorsOf(paths, paths.dirname(path))];
}

/** Finds the nearest configuration at or above a file or folder, reading each one once. */
export class Projects {
  private readonly byFile = new Map<string | undefined, Promise<Project>>();

  constructor(
    private readonly files: Files,
    private readonly forcedFile?: string,
  ) {}

  of(start: string): Promise<Project> {
    const { paths } = this.files;
    const file =
      this.forcedFile ??
      ancestorsOf(paths, start)
        .map((folder) => paths.join(folder, CONFIG_FILE_NAME))
        .find((candidate) => this.files.exists(candidate));
    const project = this.byFile.get(file) ?? this.load(file);
    this.byFile.set(file, project);
    return project;
  }

  private async load(file: string | undefined): Promise<Project> {
    const { files } = this;
    if (file === undefined) return new Project(files.paths);
    return inFile(file, async () => new Project(files.paths, parseConfig(await files.readText(file)), file));
  }
}
