import picomatch from 'picomatch';

interface Pattern {
  readonly isNegated: boolean;
  readonly matches: (path: string, isFolder: boolean) => boolean;
}

/**
 * A configuration's list of patterns, read as in `.gitignore`: the last that matches decides, and a folder takes all
 * that is in it. They are matched as globs, because configurations also use braces and groups, which git lacks.
 */
export function createMatcher(written: readonly string[]): (relativePath: string, isFolder?: boolean) => boolean {
  const patterns = written.map(parsePattern);
  // With nothing to take back, "!x" can only mean "all but x".
  if (patterns.length > 0 && patterns.every(({ isNegated }) => isNegated)) {
    const isLeftOut = createMatcher(written.map((pattern) => pattern.slice(1)));
    return (path, isFolder) => !isLeftOut(path, isFolder);
  }
  return (path, isFolder = false) =>
    path.split('/').some((name, index, names) => {
      const part = names.slice(0, index + 1).join('/');
      const last = patterns.findLast(({ matches }) => matches(part, isFolder || index < names.length - 1));
      return name !== '..' && last?.isNegated === false;
    });
}

function parsePattern(written: string): Pattern {
  const isNegated = /^!(?!\()/.test(written);
  const positive = written.slice(isNegated ? 1 : 0);
  const path = positive.replace(/\/$/, '');
  // "a/**" is what is in the folder, and not the folder, so a later "!a/b" can take a file back.
  const glob = path.replace(/^\.?\//, '').replace(/\/\*\*$/, '/**/*');
  const options = { dot: true, nocase: true, posix: true, basename: !path.includes('/') };
  const test = picomatch(glob === '' || glob === '.' ? '*' : glob, options);
  return { isNegated, matches: (part, isFolder) => (isFolder || path === positive) && test(part) };
}
