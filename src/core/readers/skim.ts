import type { Call, Client, Hash, History, Labels, Reply, Request, StatedTotal, Ttl } from '../transcript';
import type { ScannedLine } from './scanned-line';

/** One log, read for the usage and the parent of each call, and for no history. It can be of any size. */
export interface Skim {
  readonly file: string;
  readonly formatId: string;
  readonly byReplyId: ReadonlyMap<string, SkimmedCall>;
  /** When its last call started. */
  readonly endMs: number;
  readonly brokenLines: number;
  /** Shared by the logs of one session, such as those of its subagents. */
  readonly sessionId: string | undefined;
  /** What it says that all those logs come to. */
  readonly sessionTotal: StatedTotal | undefined;
  /** Each was a call to the model that has no line here. */
  readonly compactions: readonly { readonly uuid: string; readonly timeMs: number | null }[];
  /** For how many of its session's compactions it holds the call. */
  readonly loggedCompactions: number;
  /** The log also records whole requests, so a full reading may explain more. */
  readonly holdsBodies: boolean;
  addLine(line: ScannedLine): void;
  /** Takes a line, or a whole log saved as a list. */
  addText(text: string): void;
  /** What a call in another log inherits if it goes on from this line. Undefined if the line is not in this log. */
  placeOf(uuid: string): SkimmedPlace | undefined;
  /** Of the uuids of its lines. */
  lineHashes(): Float64Array;
  labels(): Labels;
  /** The first thing that a thread was asked. */
  promptOf(thread: string): string | undefined;
  /** The tools, system prompt and parameters of its first request, if it records them. */
  openingRequest(): Request | undefined;
}

/** A request that a log records, without its text. */
export interface Outline {
  readonly timeMs: number | null;
  /** Of its tools, system prompt and parameters. */
  readonly headHash: Hash;
  /** Empty messages with the hashes that the log gives them. Undefined if it keeps some of a request that the log lacks. */
  readonly history: History | undefined;
  /** Of the marker on its last message, if that has one. */
  readonly ttl: Ttl | undefined;
}

export interface SkimmedPlace {
  readonly timestamp: unknown;
  readonly replyId: string | undefined;
  readonly followsCompaction: boolean;
}

export interface SkimmedCall {
  readonly file: string;
  readonly client: Client;
  readonly model: string | null;
  readonly start: Omit<Call, 'request' | 'known'>;
  reply: Reply;
  readonly outline: Outline | undefined;
  /** The line that it goes on from, where that is in another file. */
  readonly missingUuid: string | undefined;
  /** It names a request whose line is not here. A fork copies its parent's turns without those lines. */
  readonly isForkedCopy: boolean;
  /** The prompt that it answers is in that other file too. */
  readonly lacksPrompt: boolean;
}

/** A reply is repeated for each block, in resumed conversations and in a parent's log. Its output count only grows. */
export function laterReply(first: Reply, second: Reply): Reply {
  const outputOf = ({ bill }: Reply): number => (bill ? (bill.usage.output ?? 0) : -1);
  const { bill } = outputOf(second) >= outputOf(first) ? second : first;
  return { id: first.id, bill, missReason: second.missReason ?? first.missReason };
}
