import type { Span } from '../sketch';
import type { Route } from './route';
import type { Arguments, Hole, Value } from './values';

/** What the models of library functions need from the evaluator. */
export interface Machine {
  readonly route: Route;
  /** Stands for the rounds of the innermost loop whose count is not known. */
  readonly rounds: Hole | undefined;
  spend(steps?: number): void;
  isTrue(value: Value, wish?: boolean): boolean;
  apply(callee: Value, values: readonly Value[], span: Span): Value;
  /** Runs something that happens an unknown number of times, once. */
  repeat<Result>(rounds: Hole, action: () => Result): Result;
}

/** A library's function or method. Undefined leaves the result unknown. */
export type Model<Subject = undefined> = (call: Arguments, machine: Machine, subject: Subject) => Value | undefined;

export function modelNamed<Subject>(
  models: Readonly<Record<string, Model<Subject>>>,
  name: string,
): Model<Subject> | undefined {
  return Object.hasOwn(models, name) ? models[name] : undefined;
}
