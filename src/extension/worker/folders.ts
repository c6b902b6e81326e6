import { ReadError, type TextCounter, TokenMeter } from '../../core';
import { findFiles, readEach } from '../../node/find-files';
import { lintText } from '../../node/lint-file';
import { Projects } from '../../node/project';
import { reportOn } from '../../node/report';
import { readText } from '../../node/transcript-file';
import type { Handlers } from '../../rpc';
import type { WorkerApi } from './api';
import { plainFinding } from './editing';
import { engineOf } from './files';

export function folderHandlers(counter: TextCounter): Handlers<Pick<WorkerApi, 'lintFolders' | 'report'>> {
  return {
    async lintFolders({ folders }, { signal, onProgress }) {
      const [projects, meter] = [new Projects(), new TokenMeter(counter)];
      const found = await findFiles(folders, projects, signal);
      const { results, unreadable } = await readEach(
        found,
        async ({ file }, index) => {
          onProgress(index / found.length, file);
          const project = await projects.of(file);
          const job = { file, project, isPrompt: project.isPrompt(file), engine: engineOf(project.config, meter) };
          return { file, findings: lintText(await readText(file), job).map(plainFinding) };
        },
        signal,
      );
      return {
        files: results,
        unreadable: unreadable.map(({ file, cause }) => ({
          file,
          kind: 'syntax',
          message: cause.message,
          position: cause instanceof ReadError ? cause.position : undefined,
        })),
      };
    },
    async report({ paths }, context) {
      const projects = new Projects();
      const { config } = await projects.of(paths[0] ?? '.');
      return reportOn(paths, projects, engineOf(config, new TokenMeter(counter)), context);
    },
  };
}
