import { bindsThinking, type Model } from '../providers/model';
import {
  append,
  asObject,
  type Block,
  commonLength,
  type History,
  historyFold,
  historyMap,
  holds,
  isThinking,
  lengthOf,
  mapBlocks,
  type Message,
  type Request,
} from '../transcript';
import { type Draft, withHistory, withNote } from './policy';

/**
 * Removes the thinking that follows the first thing a stage changed. Thinking written since the change might be
 * valid, but a history does not say under which policy it was written, and leaving out the newest is always allowed.
 */
export function createThinkingRemoval(model: Model): (before: Request, draft: Draft) => Draft {
  if (!bindsThinking(model)) return (_, draft) => draft;
  const note = `${model.name} ties thinking to the history before it, so the thinking after the first change is removed.`;
  let latest: { validLength: number; strip: (history: History) => History } | undefined;
  return (before, draft) => {
    const { history, system } = draft.request;
    const validLength = system === before.system ? commonLength(history, before.history) : 0;
    if (validLength === lengthOf(history)) return draft;
    if (latest?.validLength !== validLength) {
      const strip = historyMap((message, node) => (node.length > validLength ? withoutThinking(message) : message));
      latest = { validLength, strip };
    }
    const stripped = latest.strip(history);
    return stripped === history ? draft : withNote(withHistory(draft, stripped), note);
  };
}

export function withoutThinking(message: Message): Message | null {
  const kept = mapBlocks(message, (block) => (isThinking(block) ? null : block));
  return kept !== message && kept.blocks.length === 0 ? null : kept;
}

interface Repaired {
  readonly history: History;
  /** Tools that a message, not the `tools` list, defines. */
  readonly inlineTools: readonly unknown[];
}

/** A cut can strand a system message, or a tool change whose definition went. */
export function createSystemMessageRepair(): (draft: Draft) => Draft {
  let latest: { names: string; repair: (history: History) => Repaired } | undefined;
  return (draft) => {
    if (!holds(draft.request.history, 'systemMessage')) return draft;
    const toolNames = draft.request.tools.map(({ data }) => data.name);
    const names = JSON.stringify(toolNames);
    if (latest?.names !== names) latest = { names, repair: createRepair(toolNames) };
    const { history } = latest.repair(draft.request.history);
    if (history === draft.request.history) return draft;
    return withNote(
      withHistory(draft, history),
      'A system message could not stay as it was after the cut, and was adapted.',
    );
  };
}

function createRepair(toolNames: readonly unknown[]): (history: History) => Repaired {
  return historyFold<Repaired>({ history: null, inlineTools: [] }, (before, node) => {
    let { history, inlineTools } = before;
    let message: Message | null = node.message;
    if (isSystemText(message)) {
      const defined = [...toolNames, ...inlineTools];
      message = mapBlocks(message, (block) => (namesUndefinedTool(block, defined) ? null : block));
      if (message.blocks.length === 0) message = null;
      else if (!mayPrecedeSystem(history)) message = asUserMessage(message);
      inlineTools = [...inlineTools, ...(message?.blocks ?? []).flatMap(definedToolName)];
    }
    if (message?.role === 'user') history = demoteTrailingSystem(history);
    if (message === node.message && history === node.parent) return { history: node, inlineTools };
    return { history: message ? append(history, message) : history, inlineTools };
  });
}

/** For a request that is moved to a model without system messages: their text goes in user messages. */
export function createSystemMessageDemotion(model: Model): (draft: Draft) => Draft {
  if (model.supportsSystemMessages !== false || model.toleratesSystemMessages) return (draft) => draft;
  const demote = historyMap((message) => (message.role === 'system' ? asUserMessage(message) : message));
  return (draft) => {
    const { history } = draft.request;
    const demoted = holds(history, 'systemMessage') ? demote(history) : history;
    if (demoted === history) return draft;
    return withNote(
      withHistory(draft, demoted),
      `${model.name} takes no system message among the messages, so their text is sent as user messages.`,
    );
  };
}

function isSystemText(message: Message): boolean {
  return message.role === 'system' && message.blocks.length > 0;
}

function mayPrecedeSystem(history: History): boolean {
  if (!history) return false;
  const { role, blocks } = history.message;
  if (role === 'system') return blocks.length > 0 || mayPrecedeSystem(history.parent);
  return role === 'user' || blocks.at(-1)?.type.endsWith('_tool_result') === true;
}

function demoteTrailingSystem(history: History): History {
  if (!history || !isSystemText(history.message)) return history;
  const [before, demoted] = [demoteTrailingSystem(history.parent), asUserMessage(history.message)];
  return demoted ? append(before, demoted) : before;
}

function asUserMessage({ blocks, source }: Message): Message | null {
  const texts = blocks.filter((block) => block.type === 'text');
  return texts.length > 0 ? { role: 'user', blocks: texts, source } : null;
}

function namesUndefinedTool({ data }: Block, defined: readonly unknown[]): boolean {
  const tool = asObject(data.tool);
  return tool.type === 'tool_reference' && !defined.includes(tool.name);
}

function definedToolName({ data }: Block): unknown[] {
  const { name } = asObject(asObject(data.tool).definition);
  return name === undefined ? [] : [name];
}
