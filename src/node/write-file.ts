import { randomUUID } from 'node:crypto';
import { constants, lstatSync, statSync } from 'node:fs';
import { access, appendFile, open, readlink, realpath, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { isStdin } from '../service/host';

const OWN_OUTPUTS = new Map<string, 'stdout' | 'stderr'>([
  ['/dev/stdout', 'stdout'],
  ['/dev/stderr', 'stderr'],
]);

/** `/dev/stdout` and the like are streams, wherever they lead. */
export function isStream(file: string): boolean {
  return isStdin(file) || OWN_OUTPUTS.has(file) || /^\/(dev|proc\/self)\/fd\//.test(file);
}

/** Whether there is a file to keep at the path. */
export function isStored(file: string): boolean {
  return !isStream(file) && statSync(file, { throwIfNoEntry: false })?.isFile() === true;
}

export async function addToFile(file: string, content: string | Uint8Array): Promise<void> {
  const output = OWN_OUTPUTS.get(file);
  // Opened a second time, redirected output would be overwritten by what is printed next.
  if (output) process[output].write(content);
  else await appendFile(file, content);
}

/**
 * Writes the file whole or not at all, keeping its mode and owner and following its link.
 * The write-file-atomic package will not do: it takes a short write, as on a nearly full disk, for a whole one.
 */
export async function replaceFile(file: string, content: string | Uint8Array, newMode?: number): Promise<void> {
  const old = statSync(file, { throwIfNoEntry: false });
  if (old && !isStored(file)) return addToFile(file, content);
  // A rename would get past a file that its owner made read-only.
  if (old) await access(file, constants.W_OK);
  const target = await endOfLinks(file);
  const temporary = path.join(path.dirname(target), `.prefix-lens-${randomUUID()}.tmp`);
  const handle = await open(temporary, 'wx', old?.mode ?? newMode);
  try {
    await handle.writeFile(content);
    if (old) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      await handle.chown(old.uid, old.gid).catch(() => handle.chown(-1, old.gid).catch(() => undefined));
      await handle.chmod(old.mode).catch(() => undefined);
    }
    await handle.sync();
    await handle.close();
    await rename(temporary, target);
  } catch (error) {
    await handle.close().finally(() => rm(temporary, { force: true }));
    throw error;
  }
}

/** Unlike `realpath`, it also follows a link to a file that is not there yet. */
async function endOfLinks(file: string): Promise<string> {
  if (!lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
  return endOfLinks(path.resolve(await realpath(path.dirname(file)), await readlink(file)));
}
