import { append, type History } from './history';

/**
 * A history as the next request will begin, if its end was meant for this call alone: a closing system message, or
 * text behind the breakpoint in the last message. That is where a clock belongs. Undefined if it has no such end.
 */
export function withoutLateText(history: History): History | undefined {
  let node = history;
  while (node?.parent && node.message.role === 'system') node = node.parent;
  if (node?.message.role !== 'user') return undefined;
  const { blocks } = node.message;
  const keptCount = blocks.findLastIndex(({ marker, type }) => marker !== undefined || type !== 'text') + 1;
  if (keptCount < blocks.length && blocks[keptCount - 1]?.marker)
    return append(node.parent, { ...node.message, blocks: blocks.slice(0, keptCount) });
  return node === history ? undefined : node;
}
