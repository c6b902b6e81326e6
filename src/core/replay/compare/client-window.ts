// The window that an application keeps its histories in, so that a projection can go on as the application would.
import { remembered } from '../../remembered';
import { toolsPrintOf } from '../../templates/fingerprint';
import type { Traffic } from '../../traffic/traffic';
import { type Call, commonLength, createGraft, createTurns, type History, prefixOf } from '../../transcript';

/** In turns: the opening ones that stay, those that a cut leaves after them, and those that it drops. */
interface Window {
  readonly pin: number;
  readonly turns: number;
  readonly step: number;
}

const windows = new WeakMap<Traffic, Map<string, Window | undefined>>();

function kindOf({ request }: Call): string {
  return `${request.model} ${toolsPrintOf(request)}`;
}

/**
 * Gives what the application would send of each longer history after the call at `index`. Undefined if no conversation
 * with the same model and tools shows a window.
 */
export function createClientWindow(traffic: Traffic, index: number): ((whole: History) => History) | undefined {
  const [sent, last] = [traffic.recorded[index], traffic.untrimmed[index]];
  if (!sent || !last || sent.client) return undefined;
  const known = remembered(windows, traffic, () => new Map<string, Window | undefined>());
  const window = remembered(known, kindOf(sent), () => typicalWindowOf(traffic, kindOf(sent)));
  if (!window) return undefined;
  const [{ pin, turns, step }, counter, graft] = [window, createTurns(), createGraft()];
  let dropped = counter.count(last.request.history) - createTurns().count(sent.request.history);
  return (whole) => {
    const unpinned = counter.count(whole) - pin;
    if (unpinned - dropped >= turns + step) dropped = unpinned - turns;
    if (dropped <= 0) return whole;
    return graft(whole, counter.startOf(whole, pin + dropped), prefixOf(whole, counter.startOf(whole, pin)));
  };
}

function typicalWindowOf({ recorded, untrimmed, order, analysis }: Traffic, kind: string): Window | undefined {
  const [ofSent, ofWhole] = [createTurns(), createTurns()];
  const droppedByIndex = new Map<number, number>();
  const cuts = order.flatMap((index) => {
    const [call, restored] = [recorded[index] as Call, untrimmed[index] as Call];
    if (call === restored || kindOf(call) !== kind) return [];
    const [sent, whole] = [call.request.history, restored.request.history];
    const dropped = ofWhole.count(whole) - ofSent.count(sent);
    droppedByIndex.set(index, dropped);
    const step = dropped - (droppedByIndex.get(analysis.steps[index]?.link?.parentIndex ?? -1) ?? 0);
    const pin = ofWhole.count(prefixOf(whole, commonLength(sent, whole)));
    return step > 0 ? { pin, turns: Math.max(1, ofSent.count(sent) - pin), step } : [];
  });
  const medianOf = (key: keyof Window): number =>
    cuts.map((cut) => cut[key]).sort((a, b) => a - b)[cuts.length >> 1] ?? 0;
  return cuts.length > 0 ? { pin: medianOf('pin'), turns: medianOf('turns'), step: medianOf('step') } : undefined;
}
