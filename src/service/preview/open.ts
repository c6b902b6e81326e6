import { prepareTrafficInSteps } from '../../core/traffic/traffic';
import { ReadError } from '../../core/readers/read-error';
import { aboutOf } from '../../core/transcript';
import { drive } from '../drive';
import { OpenFile } from '../editor/open-file';
import type { FileContext } from '../editor/views';
import { messageOf } from '../errors';
import type { Watch } from '../watch';
import { NoRequestYet, Preview, type Surroundings } from './preview';

export interface Opened {
  readonly problem?: string;
  readonly isWaiting?: boolean;
  /** Of an agent's log, whose file has a name that says nothing. */
  readonly conversation?: { readonly title: string; readonly startMs: number | null };
}

/** Takes the file's latest text. One that cannot be read leaves the preview at the last one that could. */
export async function openPreview(
  file: OpenFile,
  context: FileContext & Pick<Surroundings, 'folder'>,
  watch: Watch,
): Promise<Opened> {
  const [{ host }, { name, isSaved, config, folder }] = [file, context];
  try {
    const transcript = await file.read('preview', context);
    const preparing = prepareTrafficInSteps(transcript, file.analysisFor('preview', config));
    const surroundings = { host, config, file: isSaved ? name : undefined, folder };
    file.preview = new Preview(await drive(preparing, host, watch), surroundings, transcript);
    const { title, folder: ranIn, startMs } = aboutOf(transcript);
    return title && ranIn !== undefined ? { conversation: { title, startMs } } : {};
  } catch (error) {
    watch.signal?.throwIfAborted();
    if (error instanceof NoRequestYet) return { isWaiting: true };
    const line = error instanceof ReadError ? error.position?.line : undefined;
    return { problem: `${line ? `Line ${line}: ` : ''}${messageOf(error)}` };
  }
}

export function previewOf({ preview }: OpenFile): Preview {
  if (!preview) throw new Error('The file has not been read.');
  return preview;
}
