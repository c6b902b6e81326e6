import type { Engine } from '../engine';
import { parsePolicy } from '../policies/spec';
import { mergeScores, type PolicyScore, scoreOf } from '../replay/compare/compare';
import type { ReplayOptions } from '../replay/replay';
import { type BillCheck, type BilledRequest, billedRequestOf, checkBill } from '../replay/billed';
import { StreamedReplay } from '../replay/streamed-replay';
import { summaryOfMiss } from '../stepper/judge/miss';
import { totalWasteOf, type Verdict } from '../stepper/judge/waste';
import { type Arrival, StreamStepper } from '../traffic/stream';
import { isReplayed } from '../transcript';
import type { Findings } from './advice';
import { LEAST_SAVING_SHARE } from './repairs/repairs';
import { type Trial, trialOf } from './trials';

export interface CacheReplay {
  add(arrival: Omit<Arrival, 'orderMs'>): void;
  close(): void;
}

/** Replays a stream of all the traffic under what was found on a part of it, so that the promise is still a replay. */
export class Confirmation {
  /** By spec, the score of each cache. */
  private readonly scores: Map<string, PolicyScore[]>;
  /** Of the calls that missed, wasted something or could not be judged. */
  private readonly verdicts: Verdict[] = [];
  private readonly billChecks: BillCheck[] = [];
  private readonly timesMs: (number | null)[] = [];

  constructor(
    private readonly found: Findings,
    private readonly options: ReplayOptions,
  ) {
    const { baseline, chosen, repaired, withRoleChange, further } = found;
    const isOffered = withRoleChange && repaired.usd - withRoleChange.usd > baseline.usd * LEAST_SAVING_SHARE;
    const shown = [baseline, chosen, repaired, ...further, ...(isOffered ? [withRoleChange] : [])];
    this.scores = new Map(shown.map(({ score }) => [score.spec, []]));
  }

  openCache(engine: Engine): CacheReplay {
    const options = { ...this.options, caching: undefined };
    const replays = [...this.scores].map(([spec, scores]) => ({
      isBaseline: spec === this.found.baseline.score.spec,
      scores,
      replay: new StreamedReplay(engine, parsePolicy(spec), options),
    }));
    const stream = new StreamStepper(engine, {}, (index) => replays.forEach(({ replay }) => replay.forget(index)));
    const verdicts = new Map<number, Verdict>();
    const billed: BilledRequest[] = [];
    return {
      add: (arrival) => {
        if (!isReplayed(arrival.call)) return;
        const step = stream.step(arrival);
        if (options.model === undefined) billed.push(...billedRequestOf(step, engine));
        const { miss, uncachedRepeat, waste } = step;
        if (miss || uncachedRepeat || waste.blindSpot)
          verdicts.set(step.index, { miss: miss && summaryOfMiss(miss), uncachedRepeat, waste });
        if (!step.call.isCountedElsewhere) this.timesMs.push(step.call.timeMs);
        for (const { replay } of replays) replay.step(step);
      },
      close: () => {
        for (const { isBaseline, scores, replay } of replays) {
          const run = replay.close();
          scores.push(scoreOf(run));
          if (isBaseline) this.billChecks.push(checkBill(billed, (index) => run.steps[index]?.cost?.input));
        }
        for (const [index, verdict] of verdicts) this.verdicts.push(stream.stepper.review(index, verdict));
      },
    };
  }

  /** The findings with the figures of the whole. Undefined if it holds a request so large that the search must see it. */
  close(searchedRequests: number): Findings | undefined {
    const { found } = this;
    const confirmed = new Map<string, Trial>();
    for (const { steps, score } of found.tried) {
      const [first, ...others] = this.scores.get(score.spec) ?? [];
      if (first)
        confirmed.set(
          score.spec,
          trialOf(
            steps,
            { score: mergeScores(first, ...others), requestsUsd: [] },
            found.requirements.contextLimitTokens,
          ),
        );
    }
    const ofWhole = ({ steps, score }: Trial): Trial => ({ ...(confirmed.get(score.spec) as Trial), steps });
    const baseline = ofWhole(found.baseline);
    if (!baseline.fits) return undefined;
    const holds = ({ fits, usd }: Trial): boolean => fits && usd < baseline.usd * (1 - LEAST_SAVING_SHARE);
    const ifItHolds = (trial: Trial): Trial => (holds(ofWhole(trial)) ? ofWhole(trial) : baseline);
    const chosen = ifItHolds(found.chosen);
    const scale = (baseline.usd - chosen.usd) / (found.baseline.usd - found.chosen.usd);
    return {
      ...found,
      baseline,
      chosen,
      repaired: ifItHolds(found.repaired),
      steps: chosen === baseline ? [] : found.steps.map((step) => ({ ...step, savingUsd: step.savingUsd * scale })),
      tried: [...confirmed.values()].sort((a, b) => a.usd - b.usd),
      further: found.further.map(ofWhole).filter(({ usd }) => usd < chosen.usd),
      withRoleChange: confirmed.get(found.withRoleChange?.score.spec ?? ''),
      misses: this.verdicts.flatMap(({ miss }) => miss ?? []),
      waste: totalWasteOf(this.verdicts, this.timesMs.length),
      part: { searchedRequests, requests: this.timesMs.length },
      timesMs: this.timesMs,
      billChecks: this.billChecks,
    };
  }
}
