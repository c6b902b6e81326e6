// Shares out what a replay billed for some requests among their bands.
import { isLate } from '../../../core/policies/layers/late-text';
import { breakpointState } from '../../../core/providers/layout';
import { providerOf } from '../../../core/providers/registry';
import { remembered } from '../../../core/remembered';
import type { RenderedRequest } from '../../../core/replay/render';
import { extraUsd, sumKnown, termsOf } from '../../../core/stepper/bill';
import { NO_USAGE, prefixOf, promptTokens, type Usage, writtenTokens } from '../../../core/transcript';
import type { Hash } from '../../../core/transcript/hash';
import type { BandKey, Piece } from './pieces';
import type { Band, Stack } from './views';

export type Description = Pick<Band, 'name' | 'number' | 'rhythm' | 'variety'>;

interface Sum {
  read: number;
  written: number;
  uncached: number;
  costUsd: number | null;
  movedTo?: string;
  readonly breakpoints: Use[];
}

interface Use {
  readonly lifetimeSeconds: number;
  readonly isAutomatic: boolean;
  written: number;
  read: number;
  tooShort: number;
}

/** The order in which a prompt's tokens are billed. */
const BILLED = ['cacheRead', 'cacheWrite1h', 'cacheWrite5m', 'input'] as const;

export class Tally {
  private readonly order: BandKey[] = [];
  private readonly sums = new Map<BandKey, Sum>();
  /** The breakpoint that wrote each prefix. One that moves on with the conversation is read where it stood before. */
  private readonly writers = new Map<Hash, Use>();
  private requests = 0;

  /** Give it requests in the order in which they started. */
  add(rendered: RenderedRequest, usage: Usage, pieces: readonly Piece[]): void {
    const { layout, call } = rendered;
    this.requests++;
    const scale = promptTokens(usage) / (layout.totalTokens || 1);
    let [from, previous] = [0, -1];
    for (const { key, tokens, slot } of runsOf(pieces)) {
      if (!this.order.includes(key)) this.order.splice(previous + 1, 0, key);
      previous = this.order.indexOf(key);
      const part = usageBetween(usage, from, (from += tokens * scale));
      const sum = this.sumOf(key);
      sum.read += part.cacheRead;
      sum.written += writtenTokens(part);
      sum.uncached += part.input;
      sum.costUsd = sumKnown([sum.costUsd, extraUsd(promptTokens(usage), layout.model, part, NO_USAGE, termsOf(call))]);
      if (isLate(slot.block))
        sum.movedTo = isInUsersTurn(rendered, slot) ? "in the user's turn" : 'as a system message';
    }
    this.addBreakpoints(rendered, usage, pieces);
  }

  stack(describe: (key: BandKey) => Description): Stack {
    const { requests } = this;
    const bands = this.order
      .map((key): Band => {
        const { read, written, uncached, costUsd, ...rest } = this.sumOf(key);
        const tokens = { read: read / requests, written: written / requests, uncached: uncached / requests };
        return { key: String(key), ...describe(key), ...rest, tokens, costUsd: costUsd && costUsd / requests };
      })
      .filter(({ tokens, breakpoints }) => tokens.read + tokens.written + tokens.uncached + breakpoints.length > 0);
    return { bands, costUsd: sumKnown(bands.map(({ costUsd }) => costUsd)) };
  }

  private sumOf(key: BandKey): Sum {
    return remembered(this.sums, key, () => ({ read: 0, written: 0, uncached: 0, costUsd: 0, breakpoints: [] }));
  }

  private addBreakpoints({ layout }: RenderedRequest, usage: Usage, pieces: readonly Piece[]): void {
    const readEnd = pieces.findLast(({ slot }) => slot.endTokens <= usage.cacheRead)?.slot;
    const read = new Set([readEnd && usage.cacheRead > 0 ? this.writers.get(readEnd.key) : undefined]);
    const keys = layout.breakpoints.map(({ slot }) => pieces.findLast((piece) => piece.slot === slot)?.key ?? 'latest');
    for (const [at, breakpoint] of layout.breakpoints.entries()) {
      const key = keys[at] as BandKey;
      const use = (this.sumOf(key).breakpoints[at - keys.indexOf(key)] ??= {
        lifetimeSeconds: providerOf(layout.model).lifetimeSeconds[breakpoint.ttl],
        isAutomatic: breakpoint.isAutomatic,
        written: 0,
        read: 0,
        tooShort: 0,
      });
      const state = breakpointState(breakpoint, layout, usage);
      if (state === 'below-minimum') use.tooShort++;
      else if (state === 'read') read.add(use);
      else {
        use.written++;
        this.writers.set(breakpoint.slot.key, use);
      }
    }
    for (const use of read) if (use) use.read++;
  }
}

/** A late system message has a message to itself, whatever role its format gives that. */
function isInUsersTurn({ call: { request } }: RenderedRequest, { messageIndex }: Piece['slot']): boolean {
  return prefixOf(request.history, messageIndex + 1)?.message.blocks.some((block) => !isLate(block)) ?? false;
}

function runsOf(pieces: readonly Piece[]): Piece[] {
  const runs: { -readonly [Key in keyof Piece]: Piece[Key] }[] = [];
  for (const piece of pieces) {
    const last = runs.at(-1);
    if (last?.key === piece.key) last.tokens += piece.tokens;
    else runs.push({ ...piece });
  }
  return runs;
}

function usageBetween(usage: Usage, from: number, to: number): Usage {
  const part = { ...NO_USAGE };
  let start = 0;
  for (const kind of BILLED) {
    part[kind] = Math.max(0, Math.min(to, start + usage[kind]) - Math.max(from, start));
    start += usage[kind];
  }
  return part;
}
