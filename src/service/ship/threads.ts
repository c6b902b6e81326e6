import type { PolicyStep } from '../../core/policies/policy';
import { fingerprintsOf, type Policy } from '../../core/policies/spec';
import { forNewMessages } from '../../core/policies/threaded';

const MOST_THREADS = 10_000;

/** A request that continues a thread has no system prompt, so only the reply before it tells its template. */
export class Threads {
  /** The oldest comes first. */
  private readonly templatesByReply = new Map<string, string>();

  note(replyId: string, template: string): void {
    this.templatesByReply.set(replyId, template);
    if (this.templatesByReply.size > MOST_THREADS)
      this.templatesByReply.delete(this.templatesByReply.keys().next().value as string);
  }

  templateAfter(replyId: string | undefined): string | undefined {
    return this.templatesByReply.get(replyId ?? '');
  }
}

/** The steps for the new messages of a thread of this template. Its sections went out with the first request. */
export function forThreadOf(policy: Policy, template: string | undefined): Policy {
  const steps = forNewMessages(policy).steps.flatMap((step): PolicyStep | [] => {
    const scope = fingerprintsOf(step);
    if (scope.length === 0) return step;
    const { template: _scope, ...values } = step.values;
    return scope.includes(template ?? '') ? { ...step, values } : [];
  });
  return { ...policy, steps };
}
