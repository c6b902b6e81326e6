import type { Import } from '../../core/readers/source/sketch';
import type { Paths } from '../host';

const SCRIPT_ENDINGS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '/index.ts', '/index.js'];
/** How far above a Python file the root of its package is looked for. */
const MOST_PACKAGE_LEVELS = 4;

/** Where an imported module may be, likeliest first. An installed package is in none of these places. */
export function candidatesFor({ file, specifier }: Import, paths: Paths): string[] {
  const folder = paths.dirname(paths.resolve(file));
  if (!/\.py$/i.test(file)) {
    if (!/^\.\.?(?:\/|$)/.test(specifier)) return [];
    // TypeScript imports "./a.js" to mean a.ts.
    const stem = paths.resolve(folder, specifier.replace(/\.[cm]?[jt]sx?$/, ''));
    return SCRIPT_ENDINGS.map((ending) => paths.resolve(stem + ending));
  }
  const dots = /^\.*/.exec(specifier)?.[0].length ?? 0;
  const names = specifier.slice(dots).split('.');
  const levels = dots > 0 ? [dots - 1] : Array.from({ length: MOST_PACKAGE_LEVELS + 1 }, (_, level) => level);
  return levels.flatMap((level) => {
    const stem = paths.resolve(folder, '../'.repeat(level), ...names);
    return [`${stem}.py`, paths.join(stem, '__init__.py')];
  });
}
