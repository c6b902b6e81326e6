import { excerptOf } from '../wording';
import { isOperatorText, textOf } from './block';
import { type Call, MAIN_THREAD } from './call';
import { lengthOf, messagesOf } from './history';
import { injectionsIn, withoutInjections } from './injected';
import type { Labels, Transcript } from './transcript';
import { detached } from '../text-memo';

/** What a person knows a conversation by. */
export interface About extends Labels {
  /** The name of the folder that it ran in. */
  readonly project?: string;
  /** Of its first call that has a time. */
  readonly startMs: number | null;
}

const TITLE_CHARACTERS = 70;

/** The title is the log's own or else the first thing that the user typed. */
export function aboutOf({ labels, calls }: Pick<Transcript, 'labels' | 'calls'>): About {
  // Where the format names no threads, a log may well open with a one-off call, such as a check of the quota.
  const longer = (best: Call | undefined, call: Call): Call =>
    best && lengthOf(best.request.history) >= lengthOf(call.request.history) ? best : call;
  const first = calls.find(({ thread }) => thread === MAIN_THREAD) ?? calls.reduce(longer, undefined);
  return {
    title: labels?.title ?? (first && titleOfCall(first)),
    folder: labels?.folder,
    project: projectOf(labels?.folder),
    startMs: calls.find(({ timeMs }) => timeMs !== null)?.timeMs ?? null,
  };
}

export function titleOfCall({ request }: Call): string | undefined {
  for (const { role, blocks } of messagesOf(request.history)) {
    for (const block of role === 'user' ? blocks : []) {
      const title = block.type === 'text' && !isOperatorText(block) ? titleOfText(textOf(block)) : undefined;
      if (title) return title;
    }
  }
  return undefined;
}

/** Undefined if the client wrote all of it. */
export function titleOfText(text: string): string | undefined {
  return detached(excerptOf(withoutInjections(text, injectionsIn(text)).trim(), TITLE_CHARACTERS)) || undefined;
}

/** A git worktree inside a project belongs to that project. */
export function projectFolderOf(folder: string): string {
  return folder.replace(/[\\/](\.claude[\\/]worktrees|\.worktrees)[\\/].*$/, '');
}

function projectOf(folder: string | undefined): string | undefined {
  return folder && projectFolderOf(folder).split(/[\\/]/).findLast(Boolean);
}
