import type { Engine } from '../../engine';
import { isSimulated } from '../../providers/model';
import {
  type Call,
  changedBlock,
  hasBody,
  hashValue,
  historyMap,
  isThinking,
  lastWrittenTtl,
  mapBlocks,
  perThread,
  threadKeyOf,
  type Ttl,
  withRequest,
} from '../../transcript';
import { Anchor } from './anchor';
import { learnThinkingSizes, type ThinkingSizes } from './thinking-sizes';

/** What only the whole of a conversation's usage shows about the part that its log lacks. */
export interface Survey {
  /** The least that any call read. A miss falls to a floor, which shows where the system breakpoint is. */
  floorTokens: number;
  isHeadLogged: boolean;
  firstTtl: Ttl | undefined;
}

/** By conversation. */
export type Surveys = ReadonlyMap<string | undefined, Survey>;

export function surveysOf(calls: readonly Call[]): Surveys {
  const surveys = new Map<string | undefined, Survey>();
  for (const call of calls.filter((each) => !hasBody(each))) {
    const [{ request, reply }, thread] = [call, threadKeyOf(call)];
    const survey = surveys.get(thread) ?? { floorTokens: Infinity, isHeadLogged: false, firstTtl: undefined };
    survey.floorTokens = Math.min(survey.floorTokens, reply?.bill?.context.cacheRead || Infinity);
    survey.isHeadLogged ||= request.tools.length > 0;
    survey.firstTtl ??= lastWrittenTtl(reply?.bill?.context);
    surveys.set(thread, survey);
  }
  return surveys;
}

/** Fills in from recorded usage what the file does not show. Give it calls in the order in which they started. */
export class Sizer {
  private readonly thinkingSizes: ThinkingSizes = new Map();
  private readonly anchors = new Map<string | undefined, { anchor: Anchor; survey: Survey }>();
  private readonly thinkingSizerOf = perThread(() =>
    historyMap((message) =>
      mapBlocks(message, (block) => {
        const hidden = isThinking(block) ? this.thinkingSizes.get(block.hash) : undefined;
        return hidden ? changedBlock(block, { hidden }) : block;
      }),
    ),
  );

  constructor(private readonly engine: Engine) {}

  size(call: Call, surveys?: Surveys): Call {
    const sized = this.anchorOf(call, surveys?.get(threadKeyOf(call)))?.anchor(call) ?? this.withThinkingSizes(call);
    this.learnFrom(call);
    return sized;
  }

  learnFrom(call: Call): void {
    learnThinkingSizes(this.thinkingSizes, call, this.engine);
  }

  /** Whether what it has sized so far would have come out the same had these surveys been known. */
  agreesWith(surveys: Surveys): boolean {
    return [...this.anchors].every(([thread, { survey }]) => hashValue(survey) === hashValue(surveys.get(thread)));
  }

  private anchorOf(call: Call, survey: Survey | undefined): Anchor | undefined {
    if (!survey || hasBody(call) || !isSimulated(this.engine.catalogue.resolve(call.request.model))) return undefined;
    const anchor = this.anchors.get(threadKeyOf(call))?.anchor ?? new Anchor(survey, this.engine, this.thinkingSizes);
    this.anchors.set(threadKeyOf(call), { anchor, survey });
    return anchor;
  }

  private withThinkingSizes(call: Call): Call {
    if (this.thinkingSizes.size === 0) return call;
    return withRequest(call, { history: this.thinkingSizerOf(call)(call.request.history) });
  }
}
