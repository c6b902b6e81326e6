import type { Import } from '../../core/readers/source/sketch';
import { ancestorsOf } from '../files/project';
import type { Files } from '../host';

const SCRIPT_ENDINGS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '/index.ts', '/index.js'];
/** The usual aliases for the root of a project's source. No package has such a name. */
const ROOT_ALIAS = /^[@~]\//;
const PROJECT_FILES = ['tsconfig.json', 'jsconfig.json'];
/** How far above a Python file the root of its package is looked for. */
const MOST_PACKAGE_LEVELS = 4;

function sourceRootsAbove(folder: string, files: Files): string[] {
  const { paths } = files;
  const root = ancestorsOf(paths, folder).find((each) =>
    PROJECT_FILES.some((name) => files.exists(paths.join(each, name))),
  );
  return root === undefined ? [] : [paths.join(root, 'src'), root];
}

/** Where an imported module may be, likeliest first. An installed package is in none of these places. */
export function candidatesFor({ file, specifier }: Import, files: Files): string[] {
  const { paths } = files;
  const folder = paths.dirname(paths.resolve(file));
  if (!/\.py$/i.test(file)) {
    const isRelative = /^\.\.?(?:\/|$)/.test(specifier);
    const starts = isRelative ? [folder] : ROOT_ALIAS.test(specifier) ? sourceRootsAbove(folder, files) : [];
    // TypeScript imports "./a.js" to mean a.ts.
    const stem = specifier.replace(ROOT_ALIAS, '').replace(/\.[cm]?[jt]sx?$/, '');
    return starts.flatMap((start) =>
      SCRIPT_ENDINGS.map((ending) => paths.resolve(paths.resolve(start, stem) + ending)),
    );
  }
  const dots = /^\.*/.exec(specifier)?.[0].length ?? 0;
  const names = specifier.slice(dots).split('.');
  const levels = dots > 0 ? [dots - 1] : Array.from({ length: MOST_PACKAGE_LEVELS + 1 }, (_, level) => level);
  return levels.flatMap((level) => {
    const stem = paths.resolve(folder, '../'.repeat(level), ...names);
    return [`${stem}.py`, paths.join(stem, '__init__.py')];
  });
}
