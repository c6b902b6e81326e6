// Runs programs for the other scripts, the same way on Windows, macOS and Linux. Needs no installed package.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, lstatSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

export function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8'));
}

function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The full path of the first of these programs that is on PATH. */
export function findOnPath(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const extensions = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => extensions.map((extension) => path.join(folder, name + extension))))
    .find(isExecutable);
}

/** Runs a program to its end and throws if it fails. With `stdio: 'pipe'`, returns what it printed. */
export function run(program, args, options = {}) {
  const settings = { cwd: root, stdio: 'inherit', encoding: 'utf8', maxBuffer: 2 ** 28, ...options };
  // Windows starts a .cmd file only through its shell.
  const result = program.endsWith('.cmd')
    ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), { ...settings, shell: true })
    : spawnSync(program, args, settings);
  if (result.error) throw result.error;
  if (result.status !== 0) {
    const command = [path.basename(program), ...args].join(' ');
    throw new Error(
      `${command} ended with ${result.status ?? result.signal}\n${result.stdout ?? ''}${result.stderr ?? ''}`,
    );
  }
  return result.stdout;
}

export function runNode(args, options) {
  return run(process.execPath, args, options);
}

export function runNpm(args, options) {
  return run(findOnPath('npm') ?? 'npm', args, options);
}

/** Runs a command that one of the project's packages provides. */
export function runTool(packageName, command, args, options) {
  const folder = path.join(root, 'node_modules', packageName);
  return runNode([path.join(folder, readJson(path.join(folder, 'package.json')).bin[command]), ...args], options);
}

/** Installs the locked packages, unless each is already there in its pinned version. */
export function installDependencies() {
  const { dependencies, devDependencies } = readJson(path.join(root, 'package.json'));
  const installed = Object.entries({ ...dependencies, ...devDependencies }).every(([name, version]) => {
    const manifest = path.join(root, 'node_modules', name, 'package.json');
    return existsSync(manifest) && readJson(manifest).version === version;
  });
  if (installed) return;
  // `npm ci` would empty the folder that the link points to, under whoever else uses it.
  if (lstatSync(path.join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) {
    throw new Error('node_modules is a link and does not match package.json. Install where it points.');
  }
  // No package needs its install script, and ours would only build a second time.
  runNpm(['ci', '--ignore-scripts', '--include=dev']);
}
