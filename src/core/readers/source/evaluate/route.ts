import type { Import } from '../sketch';
import { hashOf } from './values';

const MOST_STEPS = 400_000;

export class OutOfWork extends Error {}

/** What all the routes through one file share: the work that is left, and the branches that have been taken. */
export class Exploration {
  readonly taken = new Set<string>();
  /** By where a function starts: whether it is called with unknown arguments, as from another file. */
  readonly isEntry = new Map<number, boolean>();
  /** Modules that decide what becomes of a clock. */
  readonly wanted: Import[] = [];
  searchesText = false;
  private steps = 0;

  /** Every loop and every copy is paid for here, so no source can keep the evaluator busy. */
  spend(steps = 1): void {
    if ((this.steps += steps) > MOST_STEPS) throw new OutOfWork();
  }
}

/**
 * One way through the code. A condition that the source does not settle is decided here, once, so that exclusive
 * branches stay exclusive. The first route says yes to all, the second no, and later ones try what is left.
 */
export class Route {
  /** The code has counted or removed markers in a way that could not be followed. */
  managesMarkers = false;
  /** By list: the length that it was last found to exceed. */
  readonly exceededLengths = new Map<string, number | string>();
  /** Lists of which all but the end was taken too, so that taking the end drops nothing. */
  readonly splitLists = new Set<string>();
  private readonly decided = new Map<string, boolean>();
  private readonly equalTo = new Map<string, string>();

  constructor(
    readonly number: number,
    readonly exploration: Exploration,
  ) {}

  /** Every other route takes each branch that places a marker, since too many are found only together. */
  get seeksMarkers(): boolean {
    return this.number % 2 === 0;
  }

  decide(condition: string, wish?: boolean): boolean {
    const earlier = this.decided.get(condition);
    if (earlier !== undefined) return earlier;
    const answer = wish ?? this.choose(condition);
    this.decided.set(condition, answer);
    this.exploration.taken.add(`${answer} ${condition}`);
    return answer;
  }

  hasDenied(condition: string): boolean {
    return this.decided.get(condition) === false;
  }

  /** A value equals at most one constant. */
  decideEquality(subject: string, constant: string, wish?: boolean): boolean {
    const known = this.equalTo.get(subject);
    if (known !== undefined) return known === constant;
    const isEqual = this.decide(`${subject}==${constant}`, wish);
    if (isEqual) this.equalTo.set(subject, constant);
    return isEqual;
  }

  private choose(condition: string): boolean {
    if (this.number < 2) return this.number === 0;
    const untried = [true, false].find((answer) => !this.exploration.taken.has(`${answer} ${condition}`));
    return untried ?? (hashOf(`${this.number} ${condition} `) & 0x100) === 0;
  }
}
