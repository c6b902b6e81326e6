// Which summary or state block a model has yet to write, and the call that writes it.
import { THINKING_ALLOWANCE_TOKENS } from '../../core/online/write';
import type { Draft, SideCall } from '../../core/policies/policy';
import { instructionsFor, promptFor } from '../../core/policies/written-text';
import {
  append,
  asNumber,
  asObject,
  type History,
  type JsonObject,
  markLastMessage,
  messagesOf,
  movingMarker,
  type Request,
  textBlock,
  textOf,
  withoutMarkers,
} from '../../core/transcript';

/** A call to make to a model, whose text is a summary or a state block. */
export interface WritingCall {
  /** The call as it was priced. For a warm-cache summary, it is the previous request with an instruction added. */
  readonly body: { model: string; max_tokens: number; messages: { role: 'user' | 'assistant'; content: string }[] };
  readonly betas: string[];
  readonly model: string;
  /** All the material in one text. Sent by itself, it reads no cache. */
  readonly prompt: string;
  readonly maxTokens: number;
}

/** The oldest text that is still a placeholder where a model would read it, and whether this request must wait for it. */
export function firstUnwritten({ calls, request }: Draft): { call: SideCall; holdsUp: boolean } | undefined {
  const chained = calls.flatMap(withEarlierCalls).filter(({ isPlaceholder }) => isPlaceholder);
  if (chained.length === 0) return undefined;
  const placeholdersIn = (blocks: Request['system'], history: History): string[] =>
    [...blocks, ...messagesOf(history).flatMap((message) => message.blocks)]
      .filter(({ note }) => note?.startsWith('placeholder'))
      .map(textOf);
  const due = calls.filter(({ isPlaceholder }) => isPlaceholder);
  const inRequest = placeholdersIn(request.system, request.history);
  const texts = [...inRequest, ...due.flatMap(({ covers }) => placeholdersIn([], covers))];
  const call = chained.find((each) => due.includes(each) || texts.some((text) => text.includes(each.key)));
  return call && { call, holdsUp: inRequest.length > 0 };
}

function withEarlierCalls(latest: SideCall): SideCall[] {
  const calls: SideCall[] = [];
  for (let call: SideCall | undefined = latest; call; call = call.previous) calls.push(call);
  return calls.reverse();
}

export function coldRequestFor(call: SideCall, written: ReadonlyMap<string, string>): WritingCall {
  const [model, prompt, maxTokens] = [
    call.model,
    promptFor(call, written),
    call.outputTokens + THINKING_ALLOWANCE_TOKENS,
  ];
  const body: WritingCall['body'] = { model, max_tokens: maxTokens, messages: [{ role: 'user', content: prompt }] };
  return { model, prompt, maxTokens, body, betas: [] };
}

function lastReplyIn(history: History): History {
  let node = history;
  while (node && node.message.role !== 'assistant') node = node.parent;
  return node;
}

/** The request that the application made before this one; undefined if this is its first. */
export function requestBefore(request: Request): Request | undefined {
  let history = lastReplyIn(request.history);
  while (history?.message.role === 'assistant') history = history.parent;
  const marker = movingMarker(request.history);
  return history ? { ...request, history: marker ? markLastMessage(history, marker) : history } : undefined;
}

/**
 * The previous request, as it was sent, followed by the instruction, so that it reads that request's cache.
 * Undefined where that would not work, as when the summary was due at an earlier request.
 */
export function warmRequestFor(call: SideCall, previous: Draft, request: Request): Request | undefined {
  const { history } = previous.request;
  if (history?.message.role !== 'user') return undefined;
  if (previous.calls.some(({ isPlaceholder }) => isPlaceholder)) return undefined;
  const instruction = textBlock(`${instructionsFor(call)} Call no tool.`);
  // With only one turn kept, the summary also stands for the reply to that request.
  const asked =
    call.covers && call.covers.messageHash === lastReplyIn(request.history)?.messageHash
      ? append(append(history, withoutMarkers(call.covers.message)), { role: 'user', blocks: [instruction] })
      : append(history.parent, { ...history.message, blocks: [...history.message.blocks, instruction] });
  return { ...previous.request, history: asked };
}

/** Settings that are not in the cache key, set for a short text that is read in one piece. */
export function asWritingBody(body: JsonObject, maxTokens: number): WritingCall['body'] {
  const { stream: _stream, stop_sequences: _stops, betas: _betas, thread: _thread, ...kept } = body;
  const thinkingTokens = asNumber(asObject(body.thinking).budget_tokens) ?? 0;
  return { ...kept, max_tokens: maxTokens + thinkingTokens } as WritingCall['body'];
}
