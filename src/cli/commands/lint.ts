import { writeFile } from 'node:fs/promises';
import { Command, Option } from 'commander';
import { analyze, applySafeFixes, type Finding, lint, PLAIN_TEXT_FILE, SEVERITIES, type Severity } from '../../core';
import { findFiles, type FoundFile, readEach } from '../../node/find-files';
import { resolveCommit, textAtCommit } from '../../node/git';
import { type LintJob, lintText } from '../../node/lint-file';
import { type FileError, inFile, readText, readTranscriptFile } from '../../node/transcript-file';
import { type FileFindings, FINDING_FORMATS, type FindingFormat, printFindings } from '../findings';
import { type CommonOptions, Setup, withCommonOptions } from '../options';
import { printError, showProgress } from '../output';

interface FindingOptions extends CommonOptions {
  readonly format: FindingFormat;
  readonly failOn: Severity | 'never';
}

function findingCommand(name: string): Command {
  return withCommonOptions(new Command(name))
    .addOption(new Option('--format <format>', 'how to print the findings').choices(FINDING_FORMATS).default('text'))
    .addOption(
      new Option('--fail-on <severity>', 'exit with 1 at this severity')
        .choices([...SEVERITIES, 'never'])
        .default('warning'),
    );
}

export const lintCommand = findingCommand('lint')
  .description('findings for files or folders')
  .argument('<paths...>')
  .option('--base <revision>', 'also report what the changes since this git revision do to the cache')
  .option('--fix', 'apply the fixes that do not change what the model reads')
  .action(async (paths: string[], options: FindingOptions & { base?: string; fix?: true }) => {
    const setup = new Setup(options);
    const files = await findFiles(paths, setup.projects);
    const commit =
      options.base !== undefined && files[0] ? await resolveCommit(files[0].file, options.base) : undefined;
    const { results, unreadable } = await readEach(files, async (found, index) => {
      const { file } = found;
      showProgress(`${index + 1} of ${files.length}: ${file}`);
      const job = await jobFor(found, setup, commit && (await textAtCommit(file, commit)));
      const text = await readText(file);
      return { path: file, findings: lintText(options.fix ? await fixFile(text, job) : text, job) };
    });
    showProgress();
    finish(results, unreadable, options);
  });

export const diffCommand = findingCommand('diff')
  .description('what changing a request or prompt from OLD to NEW does to the cache')
  .argument('<old>')
  .argument('<new>')
  .action(async (oldFile: string, file: string, options: FindingOptions) => {
    const setup = new Setup(options);
    const { project, engine } = await setup.for(file);
    const [before, after] = [await readTranscriptFile(oldFile), await readTranscriptFile(file)];
    const baseline = analyze(before, engine, setup.scenario);
    const findings = await inFile(file, () =>
      lint(analyze(after, engine, setup.scenario), { ...project.lintOptions(file), baseline }),
    );
    // What was already wrong is not the change's doing.
    const keyOf = ({ rule, pointer, request }: Finding): string => `${rule} ${request} ${pointer}`;
    const known = new Set(lint(baseline, project.lintOptions(file)).map(keyOf));
    const caused = findings.filter((finding) => finding.severity === 'error' || !known.has(keyOf(finding)));
    finish(
      [
        { path: file, findings: caused },
        { path: oldFile, findings: [] },
      ],
      [],
      options,
    );
  });

async function jobFor({ file, isNamed }: FoundFile, setup: Setup, baseText: string | undefined): Promise<LintJob> {
  const { project, engine } = await setup.for(file);
  const isPrompt = project.isPrompt(file) || (isNamed && PLAIN_TEXT_FILE.test(file));
  return { file, isPrompt, project, engine, scenario: setup.scenario, baseText };
}

async function fixFile(fileText: string, job: LintJob): Promise<string> {
  const mark = fileText.startsWith('\uFEFF') ? '\uFEFF' : '';
  // A fix is for the file as it is written, not as --model or --caching would have it.
  const { text, titles } = applySafeFixes(fileText.slice(mark.length), (version) =>
    lintText(version, { ...job, scenario: undefined }),
  );
  if (titles.length > 0) await writeFile(job.file, mark + text);
  for (const title of titles) printError(`${job.file}: fixed: ${title}`);
  return text;
}

function finish(
  files: readonly FileFindings[],
  unreadable: readonly FileError[],
  { json, format, failOn }: FindingOptions,
): void {
  printFindings(files, unreadable, json ? 'json' : format);
  const failing = SEVERITIES.slice(0, SEVERITIES.findIndex((severity) => severity === failOn) + 1);
  if (files.some(({ findings }) => findings.some(({ severity }) => failing.includes(severity)))) process.exitCode = 1;
}
