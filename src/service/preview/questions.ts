// What the preview asks about a transcript. The protocol checks each against a schema.
import type { Requirements } from '../../core/recipes/recommend';
import type { PlanParams, ReplayedPlanView } from './plan';
import type { RecipeView } from './recommend';
import type { CachingMode, Ttl } from '../../core/transcript';
import type { ContextQueries } from './context';
import type { LayersExample, LayersView } from './layers/views';
import type { Summary } from './summary';
import type {
  BlockView,
  CompareView,
  FinishedRow,
  MissDetail,
  MissesView,
  Overview,
  RecallView,
  RecommendView,
  RequestView,
  RowsView,
} from './views';

export interface PreviewScenario {
  readonly spec: string;
  readonly model?: string;
  readonly caching: CachingMode;
  readonly ttl?: Ttl;
}

export interface Selection {
  readonly scenario: PreviewScenario;
  /** By default, the last request of the main conversation. */
  readonly index?: number;
}

export interface RowFilter {
  readonly text: string;
  /** A row's kind. */
  readonly label?: string;
  readonly leastTokens: number;
  readonly isBySize: boolean;
}

export interface Listing extends Selection {
  readonly unfolded: readonly string[];
  /** The block whose text is shown, which no fold may hide. */
  readonly openId?: string;
  /** Folds long runs of messages. */
  readonly isOutline?: boolean;
  readonly filter?: RowFilter;
}

export interface Comparing {
  readonly scenario: PreviewScenario;
  readonly extraSpecs: readonly string[];
  readonly projectedTurns?: number;
}

export interface Queries extends ContextQueries {
  summary(params: null): Summary;
  overview(scenario: PreviewScenario): Overview;
  request(selection: Selection): RequestView;
  rows(params: Listing & { from: number; count: number }): RowsView;
  block(params: Selection & { id: string }): BlockView;
  /** One policy of each kind, at a size that does something to this transcript. */
  suggestedSpecs(params: Pick<PreviewScenario, 'model'>): readonly string[];
  compare(comparing: Comparing): CompareView;
  finishedRows(comparing: Comparing): readonly FinishedRow[];
  recipe(params: { withTrims: boolean }): RecipeView;
  layers(params: { template?: string }): LayersView;
  layersExample(params: { template?: string; index: number }): LayersExample;
  recommend(params: Requirements & { scenario: PreviewScenario }): RecommendView & { recipe: RecipeView };
  replayPlan(params: PlanParams): ReplayedPlanView;
  misses(params: null): MissesView;
  miss(params: { index: number; cause: string }): MissDetail;
  recall(scenario: PreviewScenario): RecallView;
}

export type OnlineJob = 'count' | 'write' | 'ask' | 'verify' | 'verifyAnswers';
