import {
  type Analysis,
  analyze,
  type Engine,
  type Finding,
  lint,
  readDocument,
  ReadError,
  type Scenario,
} from '../core';
import type { Project } from './project';

export interface LintJob {
  readonly file: string;
  readonly isPrompt: boolean;
  readonly project: Project;
  readonly engine: Engine;
  readonly scenario?: Scenario;
  /** The text of the version that is warm. */
  readonly baseText?: string;
}

export function lintText(text: string, { file, isPrompt, project, engine, scenario, baseText }: LintJob): Finding[] {
  const analysisOf = (version: string): Analysis => analyze(readDocument(version, file, isPrompt), engine, scenario);
  const baseline =
    baseText === undefined || baseText === text ? undefined : unlessUnreadable(() => analysisOf(baseText));
  return lint(analysisOf(text), { ...project.lintOptions(file), baseline });
}

/** A version that cannot be read was never sent, so it warmed nothing. */
export function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof ReadError) return undefined;
    throw error;
  }
}
