import { asArray, asObject, type JsonObject } from '../transcript';
import type { Recogniser } from './format';
import { ReadError } from './read-error';

const EXPORTS: Readonly<Record<string, (record: JsonObject) => boolean>> = {
  OpenTelemetry: (record) =>
    'resourceSpans' in record || 'resource_spans' in record || 'resource' in asObject(asArray(record.batches)[0]),
  Langfuse: (record) => Array.isArray(record.observations) && ('trace' in record || 'projectId' in record),
  OpenHands: (record) =>
    'source' in record && (('action' in record && 'args' in record) || ('observation' in record && 'extras' in record)),
};

/** Names an export that has no reader, which is more use than "not a transcript". */
export const refuseUnsupported: Recogniser = (record) => {
  const name = Object.keys(EXPORTS).find((candidate) => EXPORTS[candidate]?.(asObject(record)));
  if (name === undefined) return undefined;
  throw new ReadError('unsupported', `${name} exports are not supported yet. Save the requests themselves instead.`);
};
