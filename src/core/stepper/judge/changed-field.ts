import { asObject, textOf } from '../../transcript';
import { blockChange, type Divergence } from './divergence';

/** The keys on the way to what a block says, as opposed to the fields that describe it. */
const CONTENT_KEYS = new Set(['type', 'text', 'thinking', 'input', 'content']);

/** The field that changed in a block whose content is the same, such as the title of a document. */
export function changedFieldOf(divergence: Divergence | undefined): string | undefined {
  const [old, current] = [divergence?.before[0], divergence?.after[0]];
  if (!old || !current || divergence?.setting || old.section !== current.section || old.section === 'tools')
    return undefined;
  const [before, after] = [old.block, current.block];
  if (textOf(before) !== textOf(after) || asObject(before.data.source).data !== asObject(after.data.source).data)
    return undefined;
  const { path } = blockChange(before, after);
  const index = path.findIndex((key) => key !== 'content' && typeof key === 'string');
  const field = String(path[index]);
  // A search result's source is a label. That of a document or an image is an object that holds the content.
  const isContent = CONTENT_KEYS.has(field) || (field === 'source' && index < path.length - 1);
  return index < 0 || isContent ? undefined : field;
}
