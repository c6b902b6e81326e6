import path from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { root } from '../../scripts/run.mjs';
import { launchEditor } from './launch.mjs';

/**
 * Shares one editor among the tests of a file or `describe`, since a start takes seconds.
 * A failed test leaves a screenshot in .cache/failures.
 *
 * @param {Parameters<typeof launchEditor>[0]} options
 * @returns {() => import('./editor-page.mjs').EditorPage}
 */
export function useEditor(options) {
  let editor;
  beforeAll(async () => {
    editor = await launchEditor(options);
  });
  beforeEach(({ task, onTestFailed }) => {
    onTestFailed(() =>
      editor.screenshot(path.join(root, '.cache', 'failures', `${task.name.replace(/\W+/g, '-')}.png`)),
    );
  });
  afterAll(() => editor?.close());
  return () => editor;
}
