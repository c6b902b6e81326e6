import { mayBuildRequest, MOST_SOURCE_CHARACTERS } from '../../core/readers/source/sniff';
import type { Files } from '../host';
import { isReadableSource } from './source-reader';

/** Other people's code, what a build has made, and tests, whose requests are short or wrong on purpose. */
const NOT_THE_APPLICATION =
  /(?:^|\/)(?:site-packages|\.?venv|vendor|dist|build|out|\.next|\.tox|tests?|__tests__|__mocks__|e2e|fixtures)\/|(?:^|\/)(?:test_[^/]*|conftest)\.py$|[._-](?:test|spec|min|d)\.\w+$/i;

/** Whether a source file that was found under `root` is worth parsing. */
export async function isApplicationSource(files: Files, root: string, file: string): Promise<boolean> {
  if (NOT_THE_APPLICATION.test(files.paths.relative(root, file))) return false;
  const stream = await files.stream(file).catch(() => undefined);
  if (!stream || (stream.sizeBytes ?? 0) > 2 * MOST_SOURCE_CHARACTERS) return false;
  const opening = stream.opening();
  return mayBuildRequest(opening) && isReadableSource(opening);
}
