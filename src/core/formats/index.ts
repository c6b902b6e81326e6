export { JsonRecord } from './json-record';
export { LogReader } from './log-reader';
export { readBetas, readBody, withoutSecrets } from './messages-body';
export { readBill, readReply } from './messages-reply';
export { LIMITS, ReadError, type ReadErrorKind } from './read-error';
export { isJsonLines, readTranscript } from './read-transcript';
export { parseTimestamp } from './timestamp';
export { parseValues } from './parse-json';
export { eventsOf, isEventStream, responseOfEvents } from './stream';
