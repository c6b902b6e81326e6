// What the preview asks about a transcript. The protocol checks each against a schema.
import type { Requirements } from '../../core/experiments/compare/recommend';
import type { CachingMode, SourceRange, Ttl } from '../../core/transcript';
import type { RecipeView } from './recommend';
import type {
  CompareView,
  Insight,
  MissDetail,
  MissesView,
  Overview,
  RecallView,
  RecommendView,
  RequestView,
  Row,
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

export interface Listing extends Selection {
  readonly unfolded: readonly number[];
}

export interface Comparing {
  readonly scenario: PreviewScenario;
  readonly extraSpecs: readonly string[];
  readonly projectedTurns?: number;
}

export interface Queries {
  overview(scenario: PreviewScenario): Overview;
  insight(params: null): Insight | null;
  request(listing: Listing): RequestView;
  rows(params: Listing & { from: number; count: number }): { from: number; rows: Row[] };
  block(params: Listing & { row: number }): { text: string; range: SourceRange | undefined };
  compare(comparing: Comparing): CompareView;
  recipe(params: { withTrims: boolean }): RecipeView;
  recommend(params: Requirements & { scenario: PreviewScenario }): RecommendView & { recipe: RecipeView };
  misses(params: null): MissesView;
  miss(index: number): MissDetail;
  recall(scenario: PreviewScenario): RecallView;
}

export type OnlineJob = 'count' | 'write' | 'ask';
