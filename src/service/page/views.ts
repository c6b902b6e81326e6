// All that the shared page holds. It is written into the file whole, so no field may carry text from a log unasked.
import type { Advice, Further } from '../../core/recipes/advice';
import type { CauseWaste, NamedSpend, TrafficReport } from '../../core/report/summary';
import type { LayersPicture } from '../preview/layers/views';

export interface PageStep {
  readonly title: string;
  readonly prompt?: string;
  readonly savingUsd: number;
  readonly dropsContent: boolean;
  /** It moves text that other text may refer to. */
  readonly needsReview: boolean;
}

export interface PageRecipe extends Pick<Advice, 'headline' | 'costBeforeUsd' | 'costAfterUsd' | 'thirtyDays'> {
  readonly steps: readonly PageStep[];
  /** Where there is no step: the ways to save by dropping content. Each is priced by itself. */
  readonly trims: readonly Pick<Further, 'title' | 'savingUsd' | 'lostFacts' | 'facts'>[];
}

export interface SharedPage extends Pick<TrafficReport, 'wasteUsd' | 'unjudgedRequests'> {
  readonly total: NamedSpend;
  readonly waste: readonly Omit<CauseWaste, 'missedTokens'>[];
  readonly wasteVerdict: string;
  /** Most requests have no recorded usage. */
  readonly isSimulated: boolean;
  readonly showsNames: boolean;
  readonly byDay: readonly NamedSpend[];
  readonly byTemplate: readonly NamedSpend[];
  /** Absent if no log can be replayed. */
  readonly recipe?: PageRecipe;
  readonly layers: readonly { readonly prompt: string; readonly picture: LayersPicture }[];
  readonly notes: readonly string[];
}
