import { TextMemo } from '../../text-memo';
import type { Model } from '../../providers/model';
import { type Match, type Matched, type Span, textOfSpan, textOfSpans } from '../../templates/match';
import { blocksAt, type Place } from '../../templates/units';
import {
  append,
  type Block,
  changedBlock,
  changedRequest,
  isBillingHeader,
  type Request,
  requestWithHistory,
  textBlock,
  withMarker,
} from '../../transcript';
import { createHistoryEditor } from './edit-history';
import { createLateSender, lateAnchorOf, mayGoLate } from './late-text';
import type { Position } from '../policy';
import type { Arrangement } from './plan';

export interface Arranged {
  readonly request: Request;
  /** The last block of each layer; undefined for one that is empty in this request. */
  readonly layerEnds: readonly (Position | undefined)[];
}

/** Some APIs join blocks with nothing between them. */
const SEPARATOR = '\n\n';

/** Where a growing section is cut. The space goes with the next piece, so that a piece stays the same once more follow. */
export const PIECE_STARTS = {
  paragraph: /(?<=\S)(?=[ \t\r]*\n[ \t\r]*\n)/,
  label: /(?<=\S)(?=[ \t\r]*\n(?:[A-Z][A-Za-z ]{0,20}:|[#[]))/,
  line: /(?<=\S)(?=[ \t\r]*\n)/,
} as const;

/** Most layers are the same in many requests, and are hashed only once. */
const layerBlocks = new TextMemo((text) => ({ text, block: textBlock(text) }));

/** Since the request was matched, a trim may have added to it or dropped its first message. */
export function createArranger(
  arrangement: Arrangement,
  model: Model,
): (request: Request, matched: Matched) => Arranged {
  const { layers, late, after, speaker } = arrangement;
  const [editFirst, sendLate] = [createHistoryEditor(), createLateSender(model)];
  return (request, { request: given, print, match }) => {
    const layerEnds: (Position | undefined)[] = layers.map(() => undefined);
    const placeOf = ([section = 0]: readonly number[]): Place | undefined => print.sections[section]?.place;
    const blocksFor = (place: Place, lead: number, stays: readonly number[] = []): Block[] => {
      const blocks: Block[] = [];
      layers.forEach((sections, layer) => {
        if (placeOf(sections) !== place || addLayer(blocks, sections, match, arrangement.pieces) === 0) return;
        layerEnds[layer] = { message: place === 'system' ? 'system' : 0, block: lead + blocks.length - 1 };
      });
      addLayer(blocks, stays, match);
      return blocks;
    };

    let arranged = request;
    const anchor = lateAnchorOf(request.history, after);
    const textOf = (section: number): string => textOfSpans(match[section] ?? []);
    const goesLate = late.filter((section) => anchor && mayGoLate(textOf(section), model, speaker));
    const addedToSystem = addedBlocks(request, given, 'system');
    if (addedToSystem && (late.length > 0 || layers.some((layer) => placeOf(layer) === 'system'))) {
      const headers = request.system.filter(isBillingHeader);
      const stays = late.filter((section) => !goesLate.includes(section));
      arranged = changedRequest(arranged, {
        system: [...headers, ...blocksFor('system', headers.length, stays), ...addedToSystem],
      });
    }
    const addedToMessage = addedBlocks(request, given, 'message');
    if (addedToMessage && layers.some((layer) => placeOf(layer) === 'message')) {
      const blocks = [...blocksFor('message', 0), ...addedToMessage];
      const history = editFirst(arranged.history, 1, '', ({ message }) => append(null, { ...message, blocks }));
      arranged = requestWithHistory(arranged, history);
    }
    const lateText = addedToSystem ? goesLate.map(textOf).filter(Boolean).join(SEPARATOR) : '';
    return { request: lateText === '' ? arranged : sendLate(arranged, anchor, lateText), layerEnds };
  };
}

/** Undefined if any block that was matched has gone. */
function addedBlocks(request: Request, given: Request, place: Place): Block[] | undefined {
  const [now, before] = [blocksAt(request, place), blocksAt(given, place)];
  const isIn = (blocks: readonly Block[], { hash }: Block): boolean => blocks.some((block) => block.hash === hash);
  return before.every((block) => isIn(now, block)) ? now.filter((block) => !isIn(before, block)) : undefined;
}

/** Returns how many blocks it added. */
function addLayer(blocks: Block[], sections: readonly number[], match: Match, pieces?: Arrangement['pieces']): number {
  const count = blocks.length;
  let run: Span[] = [];
  const addRun = (): void => {
    const [first] = run;
    if (!first) return;
    const text = (blocks.at(-1)?.type === 'text' ? SEPARATOR : '') + run.map(textOfSpan).join(SEPARATOR);
    const texts = pieces && sections.includes(pieces.section) ? text.split(PIECE_STARTS[pieces.at]) : [text];
    const { source, native } = first.block;
    // In a format of several system messages, all layers are parts of the first.
    const holder = blocks[0]?.native ?? native;
    for (const each of texts)
      blocks.push(
        changedBlock(layerBlocks.entryOf(each)?.block ?? textBlock(each), {
          source,
          native: holder && { ...holder, part: undefined },
        }),
      );
    run = [];
  };
  for (const section of sections)
    for (const span of match[section] ?? []) {
      if (span.block.type === 'text') run.push(span);
      else {
        addRun();
        blocks.push(withMarker(span.block, undefined));
      }
    }
  addRun();
  return blocks.length - count;
}
