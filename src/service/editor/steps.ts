// How the hovers and the marks both see a request.
import type { Analysis } from '../../core/stepper/analyze';
import { alignedUsage } from '../../core/stepper/spans';
import type { Step } from '../../core/stepper/step';
import { replayIndexesOf, type Usage } from '../../core/transcript';

/** What the request read and wrote, in the positions of our own count. Null if the model's cache is not known. */
export function placedUsage({ call, layout, predicted, provenance }: Step): Usage | null {
  const billed = provenance === 'recorded' ? call.reply?.bill?.context : undefined;
  return predicted && billed ? alignedUsage(billed, layout, predicted) : predicted;
}

/** The preview leaves out rejected and nested calls, so its number for a request can be lower. */
export function requestNamesOf({ transcript }: Analysis): string[] {
  return replayIndexesOf(transcript.calls).map((shown, index) =>
    shown === index ? `Request ${index}` : `Request ${index} (${shown ?? 'not'} in the preview)`,
  );
}
