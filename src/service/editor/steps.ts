// How the hovers and the marks both see a request.
import { alignedUsage } from '../../core/stepper/spans';
import type { Step } from '../../core/stepper/step';
import type { Usage } from '../../core/transcript';

/** What the request read and wrote, in the positions of our own count. Null if the model's cache is not known. */
export function placedUsage({ call, layout, predicted, provenance }: Step): Usage | null {
  const billed = provenance === 'recorded' ? call.reply?.bill?.context : undefined;
  return predicted && billed ? alignedUsage(billed, layout, predicted) : predicted;
}
