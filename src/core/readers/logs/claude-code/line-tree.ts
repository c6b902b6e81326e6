import {
  asObject,
  asString,
  type Call,
  HashMap,
  hashText,
  isObject,
  type JsonObject,
  type JsonPath,
  MAIN_THREAD,
  settingsWithEffort,
} from '../../../transcript';
import { parseTimestamp } from '../../timestamp';
import { toolChangeOn } from './tool-change';

/** Claude Code writes its own notices as replies of this model. */
export const MADE_UP_MODEL = '<synthetic>';

/** Where a line sits in the tree: all that the next reply inherits from the lines above it. */
export interface TreePlace<Content> {
  readonly content: Content | null;
  readonly thread: string;
  /** The time of the latest line, unless that is a reply. It is the nearest that the log comes to the next request's start. */
  readonly timestamp: unknown;
  /** The id of the nearest reply above, or after a compaction of the last one before it. */
  readonly replyId: string | undefined;
  readonly followsCompaction: boolean;
  /** A change of tools that shows in the nearest reply above, or since it. */
  readonly toolChange: Call['toolChange'];
  /** The line that these go on from, if it is not in this file. It is kept only until the first reply. */
  readonly missingUuid: string | undefined;
}

/** Adds a line's own content to its parent's. `path` leads to the line from its record. */
export type VisitLine<Content> = (line: JsonObject, parent: TreePlace<Content>, path: JsonPath) => Content | null;

const NESTED_PATH: JsonPath = ['data', 'message'];
const OWN_PATH: JsonPath = [];

/** The tree of a Claude Code log. The reader of whole logs and the one that only skims their usage both walk it. */
export class LineTree<Content> {
  private readonly placeByUuid = new HashMap<TreePlace<Content>>();
  private latest?: { readonly uuid: unknown; readonly place: TreePlace<Content> };
  private readonly latestByThread = new Map<string, TreePlace<Content>>();
  /** The thread of the latest subagent whose lines name no agent. */
  private inlineThread = '';

  add(line: JsonObject, visit: VisitLine<Content>): void {
    if (typeof line.uuid !== 'string') return;
    this.addLine(line, this.parentOf(line), OWN_PATH, visit);
    const data = asObject(line.data);
    if (data.type !== 'agent_progress' || !isObject(data.message)) return;
    const thread = `agent ${asString(data.agentId) ?? asString(line.parentToolUseID) ?? ''}`;
    this.addLine(data.message, this.latestIn(thread), NESTED_PATH, visit);
  }

  placeOf(uuid: unknown): TreePlace<Content> | undefined {
    if (typeof uuid !== 'string') return undefined;
    // Nearly every line goes on from the one before it.
    return uuid === this.latest?.uuid ? this.latest.place : this.placeByUuid.get(hashText(uuid));
  }

  hashes(): Float64Array {
    return this.placeByUuid.hashes();
  }

  private parentOf(line: JsonObject): TreePlace<Content> {
    const [parentUuid, agentId] = [asString(line.parentUuid), asString(line.agentId)];
    const isAgent = line.isSidechain === true;
    const parent = this.placeOf(parentUuid);
    if (parent && (parent.thread !== MAIN_THREAD) === isAgent) return parent;
    if (isAgent && !agentId && (parentUuid === undefined || !this.inlineThread)) {
      this.inlineThread = `agent ${this.latestByThread.size + 1}`;
    }
    const agentThread = agentId ? `agent ${agentId}` : this.inlineThread;
    const thread = isAgent ? agentThread : MAIN_THREAD;
    // A parent that is named but missing was on a broken line, which must not cost the history before it.
    return parentUuid === undefined ? rootOf(thread) : this.latestIn(thread, parent ? undefined : parentUuid);
  }

  private placeBeforeCompaction({ logicalParentUuid }: JsonObject, thread: string): TreePlace<Content> {
    return this.latestIn(thread, this.placeOf(logicalParentUuid) ? undefined : asString(logicalParentUuid));
  }

  private latestIn(thread: string, missingUuid?: string): TreePlace<Content> {
    const latest = this.latestByThread.get(thread) ?? rootOf(thread);
    return missingUuid === undefined ? latest : { ...latest, missingUuid };
  }

  private addLine(line: JsonObject, parent: TreePlace<Content>, path: JsonPath, visit: VisitLine<Content>): void {
    const hash = typeof line.uuid === 'string' ? hashText(line.uuid) : undefined;
    const repeated = hash === undefined ? undefined : this.placeByUuid.get(hash);
    if (repeated) {
      if (path === OWN_PATH) this.latestByThread.set(repeated.thread, repeated);
      return;
    }
    const { thread } = parent;
    const isReply = isRealReply(line);
    const isCompaction = line.subtype === 'compact_boundary';
    const above = isCompaction ? this.placeBeforeCompaction(line, thread) : parent;
    const place: TreePlace<Content> = {
      content: visit(line, parent, path),
      thread,
      timestamp: line.type === 'assistant' ? undefined : line.timestamp,
      replyId: isReply ? asString(asObject(line.message).id) : above.replyId,
      followsCompaction:
        !isReply && (parent.followsCompaction || isCompaction || line.subtype === 'microcompact_boundary'),
      toolChange:
        toolChangeOn(line) ?? (isReply && asObject(line.message).id !== parent.replyId ? undefined : parent.toolChange),
      missingUuid: isReply ? undefined : above.missingUuid,
    };
    this.latestByThread.set(thread, place);
    if (hash === undefined) return;
    this.placeByUuid.set(hash, place);
    this.latest = { uuid: line.uuid, place };
  }
}

function rootOf<Content>(thread: string): TreePlace<Content> {
  return {
    content: null,
    thread,
    timestamp: undefined,
    replyId: undefined,
    followsCompaction: false,
    toolChange: undefined,
    missingUuid: undefined,
  };
}

/** Claude Code also writes errors and messages of its own as the assistant's. They were no calls. */
export function isRealReply(line: JsonObject): boolean {
  return line.type === 'assistant' && line.isApiErrorMessage !== true && asObject(line.message).model !== MADE_UP_MODEL;
}

/** What the tree says of the call whose reply begins on this line. */
export function callAt(line: JsonObject, parent: TreePlace<unknown>, path: JsonPath): Omit<Call, 'request' | 'known'> {
  return {
    timeMs: parseTimestamp(parent.timestamp) ?? parseTimestamp(line.timestamp),
    thread: parent.thread,
    continues: parent.replyId,
    isNested: path.length > 0 || undefined,
    followsCompaction: parent.followsCompaction || undefined,
    toolChange: parent.toolChange,
    clientVersion: asString(line.version),
    loggedSettings: settingsWithEffort(asString(line.effort)),
  };
}
