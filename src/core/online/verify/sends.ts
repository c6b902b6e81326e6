import type { Engine } from '../../engine';
import { readBill } from '../../readers/dialects/messages-reply';
import { costOf, sumKnown, termsOf, totalUsd } from '../../stepper/bill';
import type { Step } from '../../stepper/step';
import { Stepper } from '../../stepper/stepper';
import { asArray, asObject, type JsonObject, NO_USAGE, type Request, unsentCall, withOutput } from '../../transcript';
import type { Job, Results } from '../job';
import { apiCallOf, outputLimitOf } from './bodies';

const TYPICAL_REPLY_TOKENS = 400;
const RECEIPT_VERSION = 1;

/** One paid call, and the key under which its receipt is stored. */
export interface Send {
  readonly key: string;
  readonly request: Request;
}

interface Receipt {
  /** Tells one go at the job from another. Each starts from a cold cache. */
  readonly attempt: string;
  readonly response: JsonObject;
}

export function receiptOf({ texts }: Results, key: string): Receipt | undefined {
  const text = texts.get(key);
  return text === undefined ? undefined : (JSON.parse(text) as Receipt);
}

/** Simulates these very requests, one straight after another from a cold cache. */
export function forecastOf(sends: readonly Send[], engine: Engine): Step[] {
  const stepper = new Stepper(engine, { isWhatIf: true });
  return sends.map(({ request }, index) => stepper.step(unsentCall(request), index));
}

function priceOf({ call, model, predicted, layout }: Step): { likely: number | null; most: number | null } {
  const [limit, terms] = [outputLimitOf(call.request), termsOf(call)];
  const likely = predicted && withOutput(predicted, Math.min(limit, TYPICAL_REPLY_TOKENS));
  const lifetime = layout.breakpoints[0]?.ttl;
  const dearest = lifetime ? (`cacheWrite${lifetime}` as const) : 'input';
  return {
    likely: likely && totalUsd(costOf(model, likely, terms)),
    most: totalUsd(costOf(model, { ...NO_USAGE, [dearest]: layout.totalTokens, output: limit }, terms)),
  };
}

/** Sends those that have no receipt, and stores each receipt as it arrives. */
export function sendingJob(what: string, all: readonly Send[], attempt: string, engine: Engine, results: Results): Job {
  const sends = all.filter(({ key }) => !results.texts.has(key));
  const steps = forecastOf(sends, engine);
  const prices = steps.map(priceOf);
  return {
    what: sends.length < all.length ? `the calls that are not yet paid for, of ${what}` : what,
    calls: sends.length,
    tokens: steps.reduce((sum, { layout }) => sum + layout.totalTokens, 0),
    costUsd: sumKnown(prices.map(({ likely }) => likely)),
    mostUsd: sumKnown(prices.map(({ most }) => most)),
    async run(api, onCall) {
      for (const { key, request } of sends) {
        const reply = await api.respond(apiCallOf(request));
        if (!readBill(reply)) throw new Error('The reply reports no usage, so there is no bill to compare.');
        const content = asArray(reply.content).filter((block) => asObject(block).signature === undefined);
        results.save(key, JSON.stringify({ version: RECEIPT_VERSION, attempt, response: { ...reply, content } }));
        onCall?.();
      }
    },
  };
}
