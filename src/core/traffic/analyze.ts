import type { Engine } from '../engine';
import { CacheSimulator } from '../providers/anthropic/cache';
import { createLayOut } from '../providers/layout';
import { isSimulated } from '../providers/model';
import { linkRequests, NO_USAGE, type Request, startOrder, sumUsage, type Transcript, type Usage } from '../transcript';
import { billedCost, type Cost, costOf, sumCosts, termsOf } from './bill';
import type { Miss } from './judge';
import { applyScenario, isAsWritten, type Scenario, sizeFromUsage } from './prepare';
import { type Provenance, provenanceOf, weakestProvenance } from './provenance';
import { findMisses } from './relatives';
import type { SimulatedRequest } from './step';

export interface AnalyzedRequest extends SimulatedRequest {
  readonly miss?: Miss;
}

export interface Analysis {
  readonly transcript: Transcript;
  readonly engine: Engine;
  readonly scenario: Scenario;
  /** In file order. */
  readonly requests: readonly AnalyzedRequest[];
}

/** Counts, simulates and prices each request of a transcript, starting from a cold cache. */
export function analyze(transcript: Transcript, engine: Engine, scenario: Scenario = {}): Analysis {
  const sized = sizeFromUsage(transcript.requests, engine);
  const requests = applyScenario(sized, scenario);
  const links = linkRequests(sized);
  const layOut = createLayOut(engine);
  const simulator = new CacheSimulator();
  const simulated: SimulatedRequest[] = [];
  for (const index of startOrder(requests)) {
    const request = requests[index] as Request;
    const layout = layOut(request);
    const outcome = (request.isRejected ? new CacheSimulator() : simulator).send(layout);
    const recorded = request.reply?.bill?.usage ?? null;
    const predicted = !isSimulated(layout.model) ? null : outcome.usage;
    const billed = request.isRejected ? NO_USAGE : isAsWritten(scenario) ? recorded : null;
    const usage = billed ?? (predicted && { ...predicted, output: recorded?.output });
    simulated[index] = {
      index,
      layout,
      outcome,
      link: links[index] ?? null,
      recorded,
      predicted,
      usage,
      provenance: billed ? 'recorded' : provenanceOf(layout, engine),
      cost:
        billed && recorded
          ? billedCost(request, engine.catalogue)
          : usage && costOf(layout.model, usage, termsOf(request)),
    };
  }
  const misses = findMisses(simulated);
  return {
    transcript,
    engine,
    scenario,
    requests: simulated.map((request) => ({ ...request, miss: misses.get(request.index) })),
  };
}

export interface Totals {
  readonly usage: Usage;
  readonly cost: Cost | null;
  readonly provenance: Provenance;
}

export function totalsOf(requests: readonly SimulatedRequest[]): Totals {
  return {
    usage: sumUsage(requests.flatMap(({ usage }) => usage ?? [])),
    cost: sumCosts(requests.map(({ cost }) => cost)),
    provenance: weakestProvenance(requests),
  };
}

/** What was assumed for lack of facts, as sentences for the user. */
export function assumptionsOf({ requests, transcript }: Analysis): string[] {
  const ofModels = new Set(requests.flatMap(({ layout }) => layout.model.assumption ?? []));
  return transcript.caveat ? [...ofModels, transcript.caveat] : [...ofModels];
}
