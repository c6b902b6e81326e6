import { mayBuildRequest } from '../../core/readers/source/sniff';
import { findingsText, SEVERITIES } from '../../core/rules/lint';
import { RULES } from '../../core/rules/registry';
import { countOf, formatUsd } from '../../core/wording';
import type { Host } from '../host';
import { lintPaths, type PlainFinding } from '../lint';
import { Workspace } from '../workspace';
import { type Answer, type Asking, type Item, placeText, skippedNotes } from './answer';
import { quoted, Refusal } from './quoting';

interface CheckQuestion {
  readonly base?: string;
  readonly old_text?: string;
  readonly new_text?: string;
}

/** Stands for a revision when an edit is held against the files as they are saved. */
const SAVED = 'saved';

/** The findings of `lint`. An edit gets those that `lint --base` would give once it was made. */
export async function checkPath(asking: Asking, question: CheckQuestion): Promise<Answer> {
  const { path, watch } = asking;
  const isEdit = question.old_text !== undefined || question.new_text !== undefined;
  const workspace = isEdit ? new Workspace(await withEdit(asking, question)) : asking.workspace;
  const base = question.base ?? (isEdit ? SAVED : undefined);
  const { files, unreadableFolders } = await lintPaths(
    workspace,
    { paths: [path], base, projectFolders: asking.folders },
    watch,
  );
  if (files.length === 1 && (await sendsNothing(asking, workspace)))
    throw new Refusal(
      `Nothing was checked: ${placeText(asking, path)} sends no request that can be followed${base === undefined ? '. If it holds a prompt, check the file that sends it.' : ', and none was found that takes text from it. An edit to a prompt in it may still lose the cache.'}`,
    );
  if (files.length === 0)
    throw new Refusal(
      `Nothing was checked: ${placeText(asking, path)} holds no request, log, prompt or source that builds a request.`,
    );
  const rankOf = ({ severity }: PlainFinding): number => SEVERITIES.indexOf(severity);
  const findings = files
    .flatMap(({ path: file, findings: own }) => own.map((finding) => ({ ...finding, file })))
    .sort((a, b) => rankOf(a) - rankOf(b) || (b.costUsd ?? 0) - (a.costUsd ?? 0));
  const itemOf = ({ file, range, severity, rule, message, costUsd }: (typeof findings)[number]): Item => {
    const title = RULES.find(({ id }) => id === rule)?.title ?? rule;
    const price = costUsd === null ? '' : `, ${formatUsd(costUsd)}`;
    return {
      lines: [`${placeText(asking, file, range.start.line)} ${severity} ${rule}: ${title}${price}.`, quoted(message)],
    };
  };
  const importers = files.length > 1 ? `, with ${countOf(files.length - 1, 'file')} using it,` : '';
  const scope = isEdit
    ? `${placeText(asking, path)}${importers} as it would be after the edit`
    : countOf(files.length, 'file');
  return {
    summary: [
      `Checked ${scope}: ${findings.length > 0 ? `${findingsText(findings)}, the gravest first:` : 'no findings.'}`,
    ],
    items: findings.map((finding) => () => itemOf(finding)),
    notes: skippedNotes(asking, unreadableFolders),
  };
}

async function sendsNothing({ path }: Asking, { projects, host: { files } }: Workspace): Promise<boolean> {
  if (!(await projects.of(path)).isSource(path) || (await files.isFolder(path))) return false;
  return !mayBuildRequest(await files.readText(path));
}

/** A host on which the file seems to have been edited. Nothing is written. */
async function withEdit({ workspace: { host }, path }: Asking, question: CheckQuestion): Promise<Host> {
  const { base, old_text: oldText, new_text: newText } = question;
  if (oldText === undefined || newText === undefined) throw new Refusal('An edit needs both old_text and new_text.');
  const { files } = host;
  if (await files.isFolder(path)) throw new Refusal('An edit needs the path of one file.');
  const saved = await files.readText(path);
  const asSaved = (text: string): string => (saved.includes('\r\n') ? text.replace(/\r?\n/g, '\r\n') : text);
  const pieces = saved.split(saved.includes(oldText) ? oldText : asSaved(oldText));
  if (pieces.length !== 2)
    throw new Refusal(`old_text must occur once in the file, and occurs ${countOf(pieces.length - 1, 'time')}.`);
  const edited = pieces.join(asSaved(newText));
  const savedVersions: Host['git'] = {
    resolveCommit: async () => SAVED,
    textAtCommit: (file) => files.readText(file).catch(() => undefined),
  };
  return {
    ...host,
    files: { ...files, readText: async (file) => (files.paths.resolve(file) === path ? edited : files.readText(file)) },
    git: base === undefined ? savedVersions : host.git,
  };
}
