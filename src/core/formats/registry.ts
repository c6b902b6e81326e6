import { anthropicMessages, messageArray } from './anthropic-messages';
import { claudeCode } from './claude-code/reader';
import type { Format } from './format';
import { requestLog } from './request-log';

/** The first that recognises a record wins, so the more particular come first. */
export const FORMATS: readonly Format[] = [claudeCode, requestLog, anthropicMessages, messageArray];

export function formatOf(record: unknown): Format | undefined {
  return FORMATS.find((format) => format.recognises(record));
}
