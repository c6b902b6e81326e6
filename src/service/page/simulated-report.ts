import { Ledger } from '../../core/report/ledger';
import type { Period } from '../../core/report/period';
import { summarise, type TrafficReport } from '../../core/report/summary';
import type { Step } from '../../core/stepper/step';
import type { Samples } from '../samples';

/** The folder report, with the simulated usage of each call that has none recorded. */
export function simulatedReportOf(samples: Samples['samples'], period: Period): TrafficReport {
  const ledger = new Ledger();
  for (const { file, traffic } of samples)
    ledger.bookAnalysis(file, { ...traffic.analysis, steps: traffic.analysis.steps.map(asIfBilled) });
  return summarise(ledger.close(), period);
}

function asIfBilled(step: Step): Step {
  const { call, usage } = step;
  if (call.reply?.bill || !usage) return step;
  const bill = { usage, context: usage, calls: [{ usage }] };
  return { ...step, call: { ...call, reply: { id: call.reply?.id ?? null, bill } } };
}
