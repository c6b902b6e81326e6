// Writes an agent's log from its records, and reads it back.
import { analysisOf } from './requests';

export const at = (seconds: number) => new Date(Date.UTC(2026, 11, 1, 9, 0, seconds)).toISOString();
export const linesOf = (...records) =>
  records
    .flat()
    .map((record) => `${JSON.stringify(record)}\n`)
    .join('');
export const stepsOf = (...records) => analysisOf(linesOf(...records)).steps;
export const causesOf = (...records) => stepsOf(...records).map(({ miss }) => miss?.cause);
