import { Command, Option } from 'commander';
import { SEVERITIES, type Severity } from '../../core';
import { diffFiles } from '../../service/diff';
import { type Linted, lintPaths } from '../../service/lint';
import { FINDING_FORMATS, type FindingFormat, printFindings } from '../findings';
import { allowEmptyOption, type CommonOptions, scenarioOf, withCommonOptions, workspaceOf } from '../options';
import { BAD_USAGE, printError, withProgress } from '../output';

interface FindingOptions extends CommonOptions {
  readonly format: FindingFormat;
  readonly failOn: Severity | 'never';
}

function findingCommand(name: string): Command {
  return withCommonOptions(new Command(name))
    .addOption(new Option('--format <format>', 'how to print the findings').choices(FINDING_FORMATS).default('text'))
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 on a finding of this severity or worse')
        .choices([...SEVERITIES, 'never'])
        .default('warning'),
    );
}

export const lintCommand = findingCommand('lint')
  .description('find what loses the cache, or what the API would reject')
  .argument('<paths...>', 'logs, requests, prompts, source files or folders')
  .option('--base <revision>', 'also report what the changes since this git revision do to the cache')
  .option('--fix', 'apply the fixes that do not change what the model reads')
  .addOption(allowEmptyOption())
  .action(async (paths: string[], options: FindingOptions & { base?: string; fix?: true; allowEmpty?: true }) => {
    const question = { paths, scenario: scenarioOf(options), base: options.base, appliesFixes: options.fix };
    const linted = await withProgress((watch) => lintPaths(workspaceOf(options), question, watch));
    for (const { path, title } of linted.fixed) printError(`${path}: fixed: ${title}`);
    finish(linted, options);
    for (const { path, message } of linted.unwritten) printError(`${path}: not fixed: ${message}`);
    const isNamedUnread = linted.unreadableFiles.some(({ path }) => paths.includes(path));
    if (linted.unwritten.length > 0 || isNamedUnread) process.exitCode = BAD_USAGE;
    if (linted.files.length === 0 && !options.allowEmpty) {
      throw new Error(
        `No file was checked: there is no transcript or prompt in ${paths.join(', ')} that .gitignore and the configuration let through. Add --allow-empty if that is expected.`,
      );
    }
  });

export const diffCommand = findingCommand('diff')
  .description('show what a change to a request or a prompt does to the cache')
  .argument('<old>', 'the file before the change')
  .argument('<new>', 'the file after the change')
  .action(async (oldFile: string, newFile: string, options: FindingOptions) => {
    const findings = await diffFiles(workspaceOf(options), { oldFile, newFile, scenario: scenarioOf(options) });
    finish(
      {
        files: [
          { path: newFile, findings },
          { path: oldFile, findings: [] },
        ],
      },
      options,
    );
  });

function finish(linted: Pick<Linted, 'files'>, { json, format, failOn }: FindingOptions): void {
  printFindings(linted, json ? 'json' : format);
  if (failOn === 'never') return;
  // The gravest severity comes first.
  const failing = SEVERITIES.slice(0, SEVERITIES.indexOf(failOn) + 1);
  if (linted.files.some(({ findings }) => findings.some(({ severity }) => failing.includes(severity))))
    process.exitCode = 1;
}
