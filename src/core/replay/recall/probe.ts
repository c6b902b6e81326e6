/** Something said early that a later request depends on. */
export interface Probe {
  readonly question: string;
  /** The exact words in the transcript that answer it. */
  readonly evidence: string;
  readonly answer: string;
  /** The request at which it is asked; by default the last of the conversation that holds the evidence. */
  readonly request?: number;
  /** Found in the log, not written by the user. */
  readonly isDerived?: true;
}
