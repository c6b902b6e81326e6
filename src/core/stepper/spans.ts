import type { Layout } from '../providers/layout';
import { pathOf, type Slot } from '../providers/slot';
import { asString, cachedTokens, promptTokens, type Usage } from '../transcript';

export type SpanState = 'read' | 'written' | 'uncached' | 'unread';

/** Scales where a bill's read and write end to our own count, and snaps each to a breakpoint if one is near. */
export function alignedUsage(usage: Usage, layout: Layout, predicted: Usage | null): Usage {
  const isInferred = layout.breakpoints.some(({ slot }) => slot.block.marker?.isInferred);
  if (promptTokens(usage) === layout.totalTokens && !isInferred) return usage;
  const known = [0, predicted?.cacheRead ?? 0, ...layout.breakpoints.map(({ slot }) => slot.endTokens)];
  const align = (billed: number): number => {
    const tokens = Math.round((billed * layout.totalTokens) / (promptTokens(usage) || 1));
    const [nearest = 0] = known.toSorted((a, b) => Math.abs(a - tokens) - Math.abs(b - tokens));
    return Math.abs(nearest - tokens) <= Math.max(30, tokens * 0.03) ? nearest : tokens;
  };
  const [cacheRead, cached] = [align(usage.cacheRead), align(cachedTokens(usage))];
  return { cacheRead, cacheWrite5m: cached - cacheRead, cacheWrite1h: 0, input: layout.totalTokens - cached };
}

export function spanStateOf({ block, endTokens, tokens }: Slot, usage: Usage): SpanState {
  if (block.isUnread) return 'unread';
  const middle = endTokens - tokens / 2;
  if (usage.cacheRead > 0 && middle <= usage.cacheRead) return 'read';
  return middle <= cachedTokens(usage) ? 'written' : 'uncached';
}

/** One word for what a block is. */
export function kindOfSlot({ block: { type }, section, role }: Slot): string {
  if (type === 'overhead') return 'API';
  if (type === 'opaque') return 'not in log';
  if (type === 'tool') return 'tool';
  if (section !== 'messages') return 'system';
  if (type === 'text') return role;
  if (type.endsWith('tool_use')) return 'call';
  return type.endsWith('tool_result') ? 'result' : type.replace('redacted_', '');
}

/** Where a block is in the body, such as `system[0]` or `messages[3].content[1]`. */
export function placeOfSlot(slot: Slot): string {
  const place = pathOf(slot).map((step, index) =>
    typeof step === 'number' ? `[${step}]` : index > 0 ? `.${step}` : step,
  );
  const name = asString(slot.block.data.name);
  return place.join('') + (name ? ` (${name})` : '');
}
