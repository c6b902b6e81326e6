// A request is held in the Messages API's shape. These keep what that shape cannot, so that it can be written back.
import type { JsonObject } from './json';

export type NativeApi = 'openai-chat' | 'openai-responses' | 'gemini';

export interface NativeBody {
  readonly api: NativeApi;
  /** The body without its model, tools, instructions and messages. */
  readonly params: JsonObject;
}

/** A block as the file has it. */
export interface NativeBlock {
  readonly api: NativeApi;
  /** Shared by the blocks of one message. Absent for tools, `instructions` and an `input` that is a plain string. */
  readonly message?: JsonObject;
  /** The tool, content part, call or result. Absent for a plain string, and once a policy has changed any block but a tool. */
  readonly part?: JsonObject;
  /** The encrypted reasoning items that come just before it. */
  readonly reasoning?: readonly JsonObject[];
}

/** By API. Any other writes `text`. */
export const TEXT_PART_TYPES: Readonly<Record<string, string>> = { 'openai-responses': 'input_text' };
