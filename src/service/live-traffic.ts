import type { Engine } from '../core/engine';
import { LogReader } from '../core/readers/log-reader';
import { TranscriptBuilder } from '../core/readers/transcript-builder';
import { sumKnown, totalUsd } from '../core/stepper/bill';
import { Sizer } from '../core/stepper/sizing/sizer';
import type { Step } from '../core/stepper/step';
import { Stepper } from '../core/stepper/stepper';
import { addUsage, asObject, hitRate, nameIn, NO_USAGE, writtenTokens } from '../core/transcript';
import { countOf, excerptOf, formatCount, formatShare, formatUsd } from '../core/wording';
import { wasteOf, wasteText } from './check/waste';
import type { LogRecord } from './record';

/** A call that continues an older one is judged from usage alone, so that a long recording fits in memory. */
const KEPT_CALLS = 50;

/** Says what each call used, as it is recorded. */
export class LiveTraffic {
  private readonly builder = new TranscriptBuilder();
  private readonly reader = new LogReader(this.builder);
  private readonly stepper: Stepper;
  private readonly sizer: Sizer;
  private calls = 0;
  private usage = NO_USAGE;
  private costUsd: number | null = 0;

  constructor(engine: Engine) {
    this.stepper = new Stepper(engine);
    this.sizer = new Sizer(engine);
  }

  /** One line for the call, then one for each cause of waste. */
  add(record: LogRecord): { summary: string; problems: string[] } {
    this.reader.append(`${JSON.stringify(record)}\n`);
    const [call] = this.builder.takeCalls() ?? [];
    if (!call) {
      const { type } = asObject(asObject(record.response).error);
      return { summary: type ? `a call failed with ${nameIn(type)}` : 'a call in an unknown format', problems: [] };
    }
    const step = this.stepper.step(this.sizer.size(call), this.calls++);
    this.stepper.forget(step.index - KEPT_CALLS);
    this.usage = addUsage(this.usage, step.usage ?? NO_USAGE);
    this.costUsd = sumKnown([this.costUsd, totalUsd(step.cost)]);
    const name = `request ${step.index}, ${step.model.name}`;
    if (call.isRejected) {
      return { summary: `${name}: rejected`, problems: call.rejectionText ? [excerptOf(call.rejectionText, 300)] : [] };
    }
    const problems = wasteOf(step).map(
      (waste) => `${wasteText(waste)} Paid again for ${countOf(waste.tokens, 'token')}${priceOf(waste.costUsd)}.`,
    );
    return {
      summary: `${name}${record.response === undefined ? ', with no reply' : ''}: ${usageText(step)}`,
      problems,
    };
  }

  /** Undefined before the first call. */
  totalText(): string | undefined {
    if (this.calls === 0) return undefined;
    return `${countOf(this.calls, 'request')}${priceOf(this.costUsd)}, ${formatShare(hitRate(this.usage) ?? 0)} read from the cache`;
  }
}

function usageText({ usage, cost, recorded, call }: Step): string {
  if (!usage) return 'the reply gives no usage';
  const tokens = `${formatCount(usage.cacheRead)} read, ${formatCount(writtenTokens(usage))} written, ${formatCount(usage.input)} uncached`;
  const atLeast = call.reply?.bill?.isOutputPartial ? 'at least ' : '';
  const output = recorded ? `${atLeast}${formatCount(usage.output ?? 0)} out` : 'simulated';
  return `${tokens}, ${output}${priceOf(totalUsd(cost))}`;
}

function priceOf(usd: number | null): string {
  return usd === null ? '' : ` (${formatUsd(usd)})`;
}
