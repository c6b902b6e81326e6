import { recogniseAiSdkCall } from './containers/ai-sdk-call';
import { recogniseBatch } from './containers/batches';
import { recogniseExchange } from './containers/exchange-reader';
import { recogniseHar } from './containers/har';
import { recogniseMessageLine } from './containers/message-lines';
import type { Format, Recogniser } from './format';
import { recogniseClaudeCode } from './logs/claude-code/reader';
import { recogniseCodex } from './logs/codex';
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
