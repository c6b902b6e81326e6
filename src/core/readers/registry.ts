import { recogniseAiSdkCall } from './containers/ai-sdk-call';
import { recogniseBatch } from './containers/batches';
import { recogniseBedrockLog } from './containers/bedrock-log';
import { recogniseExchange } from './containers/exchange-reader';
import { recogniseHar } from './containers/har';
import { recogniseMessageLine } from './containers/message-lines';
import { recogniseVcr } from './containers/vcr';
import type { Format, Recogniser } from './format';
import { recogniseAtif } from './logs/atif';
import { claudeCode, recogniseClaudeCode } from './logs/claude-code/reader';
import { recogniseClaudeStream } from './logs/claude-stream/reader';
import { recogniseClineHistory } from './logs/cline-history';
import { recogniseClineUi } from './logs/cline-ui';
import { recogniseCodex } from './logs/codex';
import { recogniseCopilotReplay } from './logs/copilot/replay';
import { recogniseCopilotSession } from './logs/copilot/session';
import { recogniseGeminiSession } from './logs/gemini-cli';
import { recogniseGeminiStream } from './logs/gemini-stream';
import { recogniseManagedAgents } from './logs/managed-agents';
import { recogniseOpencode } from './logs/opencode';
import { recogniseOpenHands } from './logs/openhands';
import { recognisePi } from './logs/pi';
import { recognisePydanticAi } from './logs/pydantic-ai';
import type { Skim } from './skim';
import { recogniseLangfuse } from './traces/langfuse';
import { recogniseLangSmith } from './traces/langsmith';
import { recogniseOtel } from './traces/otel';
import { refuseUnsupported } from './unsupported';
import { recogniseBraintrust } from './traces/braintrust';

/** The first that recognises a record wins, so the more particular come first. */
const RECOGNISERS: readonly Recogniser[] = [
  refuseUnsupported,
  recogniseClaudeCode,
  recogniseClaudeStream,
  recogniseCodex,
  recogniseOpencode,
  recognisePi,
  recogniseClineUi,
  recogniseClineHistory,
  recogniseCopilotReplay,
  recogniseCopilotSession,
  recogniseGeminiSession,
  recogniseGeminiStream,
  recognisePydanticAi,
  recogniseManagedAgents,
  recogniseAtif,
  recogniseOpenHands,
  recogniseLangfuse,
  recogniseLangSmith,
  recogniseBraintrust,
  recogniseOtel,
  recogniseBedrockLog,
  recogniseVcr,
  recogniseHar,
  recogniseBatch,
  recogniseAiSdkCall,
  recogniseExchange,
  recogniseMessageLine,
];

/** Those with a `createSkim`. */
const SKIMMABLE_FORMATS: readonly Format[] = [claudeCode];

/** Undefined for a format that must be read in full. */
export function startSkim(formatId: string | undefined, file: string): Skim | undefined {
  return SKIMMABLE_FORMATS.find(({ id }) => id === formatId)?.createSkim?.(file);
}

export function formatOf(record: unknown): Format | undefined {
  for (const recognise of RECOGNISERS) {
    const format = recognise(record);
    if (format) return format;
  }
  return undefined;
}
