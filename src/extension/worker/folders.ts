import { periodOf } from '../../core';
import type { Handlers } from '../../rpc';
import type { Host } from '../../service/host';
import { findMoved, lintAgain, lintPaths } from '../../service/lint';
import { sharedPageOf } from '../../service/page/shared-page';
import { reportOn } from '../../service/report';
import { Workspace } from '../../service/workspace';
import type { WorkerApi } from './api';

export function folderHandlers(
  host: Host,
): Handlers<Pick<WorkerApi, 'lintFolders' | 'lintAgain' | 'findMoved' | 'report' | 'sharedPage'>> {
  return {
    lintFolders: ({ folders }, context) => lintPaths(new Workspace(host), { paths: folders }, context),
    lintAgain: ({ files }, context) => lintAgain(new Workspace(host), files, context),
    findMoved: ({ folders, paths }, context) => findMoved(new Workspace(host), folders, paths, context),
    async sharedPage({ paths, ...written }, context) {
      const period = periodOf(written, Date.now());
      return (await sharedPageOf(new Workspace(host), { paths, period }, context)).page;
    },
    report: ({ paths, project, ...period }, context) =>
      reportOn(new Workspace(host), paths, context, { ...periodOf(period, Date.now()), project }),
  };
}
