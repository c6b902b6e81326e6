import type { CacheOutcome } from '../providers/anthropic/cache';
import type { Layout } from '../providers/layout';
import type { Link, Usage } from '../transcript';
import type { Cost } from './bill';
import type { Provenance } from './provenance';

export interface SimulatedRequest {
  readonly index: number;
  /** Its `request` is the one simulated: sized from usage, and under the scenario. */
  readonly layout: Layout;
  readonly outcome: CacheOutcome;
  readonly link: Link | null;
  readonly recorded: Usage | null;
  /** Null for another vendor's model. */
  readonly predicted: Usage | null;
  /** The recorded usage if there is one and it describes this request; under a scenario it does not. */
  readonly usage: Usage | null;
  readonly provenance: Provenance;
  readonly cost: Cost | null;
}
