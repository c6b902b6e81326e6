import { existsSync } from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { type Config, CONFIG_FILE_NAME, DATA_FILE, type LintOptions, parseConfig, PROMPT_FILE, RULES } from '../core';
import { inFile, readText } from './transcript-file';

/** A configuration with the folder that its globs are relative to. */
export class Project {
  private readonly matchers = new Map<string, (relativePath: string) => boolean>();

  constructor(
    readonly config: Config = {},
    readonly file?: string,
  ) {}

  get folder(): string {
    return path.dirname(path.resolve(this.file ?? CONFIG_FILE_NAME));
  }

  isPrompt(file: string): boolean {
    return PROMPT_FILE.test(file) || this.matches(file, this.config.prompts);
  }

  /** Whether a file that is found in a folder is worth opening. */
  covers(file: string): boolean {
    const { include, exclude } = this.config;
    const isIncluded = include ? this.matches(file, include) : DATA_FILE.test(file) || PROMPT_FILE.test(file);
    return (isIncluded || this.matches(file, this.config.prompts)) && !this.matches(file, exclude);
  }

  lintOptions(file: string): LintOptions {
    const { rules, ignore = {}, fallbackModels } = this.config;
    const ignored = Object.entries(ignore).flatMap(([glob, ids]) => (this.matches(file, [glob]) ? ids : []));
    const off = RULES.filter(({ id }) => ignored.includes(id) || ignored.includes('*')).map(
      ({ id }) => [id, 'off'] as const,
    );
    return { severities: { ...rules, ...Object.fromEntries(off) }, fallbackModels };
  }

  private matches(file: string, globs: readonly string[] = []): boolean {
    const relativePath = path.relative(this.folder, file).split(path.sep).join('/');
    return globs.some((glob) => {
      const matcher =
        this.matchers.get(glob) ?? picomatch(glob, { dot: true, nocase: true, basename: !glob.includes('/') });
      this.matchers.set(glob, matcher);
      return matcher(relativePath);
    });
  }
}

export function ancestorsOf(start: string): string[] {
  const folder = path.resolve(start);
  return path.dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(path.dirname(folder))];
}

/** Finds the nearest configuration at or above a file or folder, reading each one once. */
export class Projects {
  private readonly byFile = new Map<string | undefined, Promise<Project>>();

  constructor(private readonly forcedFile?: string) {}

  of(start: string): Promise<Project> {
    const file =
      this.forcedFile ??
      ancestorsOf(start)
        .map((folder) => path.join(folder, CONFIG_FILE_NAME))
        .find(existsSync);
    const project = this.byFile.get(file) ?? load(file);
    this.byFile.set(file, project);
    return project;
  }
}

async function load(file: string | undefined): Promise<Project> {
  return file === undefined
    ? new Project()
    : inFile(file, async () => new Project(parseConfig(await readText(file)), file));
}
