import { textOf } from './block';
import type { Call } from './call';

/**
 * A ready-made program, such as a coding agent, whose user writes no request and places no breakpoint. A call that has
 * none was built by the user's own application. It is plain data, and each is described beside its format's reader.
 */
export interface Client {
  readonly name: string;
  readonly controls: ClientControls;
  readonly settings?: ClientSettings;
  /** What its user can do about a cause of waste, by the cause's id. A cause that is not listed is the client's own doing. */
  readonly remedies: Readonly<Partial<Record<string, string>>>;
  /** Captured traffic names no program, but a block of its system prompt may open with one of these. */
  readonly systemOpenings?: readonly string[];
  /** Or its system prompt may hold one of these, where it also sends tools. */
  readonly systemPhrases?: readonly string[];
  /** How the summary opens that takes the place of the history. */
  readonly summaryOpening?: string;
  /** How a line opens in the call that has the conversation summarised, in order to compact it. */
  readonly compactingOpening?: string;
}

/** How its user does each thing, in words that finish a sentence. Only what the client's own documentation gives. */
export interface ClientControls {
  readonly compact: string;
  readonly startAfresh: string;
  /** Absent where the user cannot choose that lifetime. */
  readonly '5m'?: string;
  readonly '1h'?: string;
  /** Where subagents have a lifetime of their own. The two above are then for the main conversation. */
  readonly subagents?: Readonly<Record<'5m' | '1h', string>>;
}

/** Each `text` is a sentence that says what to paste where, with VALUE for the part that we work out. */
export interface ClientSettings {
  readonly compactAt?: {
    readonly text: string;
    /** The client compacts this long before a prompt reaches the value. */
    readonly reserveTokens?: number;
    /** It takes no smaller value. */
    readonly leastTokens?: number;
    /** Where the value is a share of a window, and not a number of tokens. */
    readonly windowTokens?: number;
    /** How much of the history it leaves whole. */
    readonly keptShare?: number;
  };
  /** For MCP servers too. `optional` are those of its own tools that ordinary work does not need. */
  readonly toolsOff?: { readonly text: string; readonly optional: readonly string[] };
  /** `listOpening` comes just before the list of skills in a prompt. */
  readonly skillsOff?: { readonly text: string; readonly listOpening: string };
}

export function isCompactingCall({ client, request }: Call): boolean {
  const opening = client?.compactingOpening;
  if (opening === undefined) return false;
  return (request.history?.message.blocks ?? []).some(
    (block) => block.type === 'text' && `\n${textOf(block)}`.includes(`\n${opening}`),
  );
}
