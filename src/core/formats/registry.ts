import { recogniseAiSdkCall } from './ai-sdk-call';
import { recogniseBatch } from './batches';
import { recogniseClaudeCode } from './claude-code/reader';
import { recogniseCodex } from './codex';
import { recogniseExchange } from './exchange-reader';
import type { Format, Recogniser } from './format';
import { recogniseHar } from './har';
import { recogniseMessageLine } from './message-lines';
import { refuseUnsupported } from './unsupported';

/** The first that recognises a record wins, so the more particular come first. */
const RECOGNISERS: readonly Recogniser[] = [
  recogniseClaudeCode,
  recogniseCodex,
  recogniseHar,
  recogniseBatch,
  recogniseAiSdkCall,
  recogniseExchange,
  recogniseMessageLine,
  refuseUnsupported,
];

export function formatOf(record: unknown): Format | undefined {
  for (const recognise of RECOGNISERS) {
    const format = recognise(record);
    if (format) return format;
  }
  return undefined;
}
