// The parts of the core that the benchmarks and the corpus checks drive directly.
export { createEngine } from '../src/core/engine';
export { prepareTraffic } from '../src/core/traffic/traffic';
export { replay } from '../src/core/replay/replay';
export { parsePolicy } from '../src/core/policies/spec';
export { createLayOut } from '../src/core/providers/registry';
export { readBody } from '../src/core/readers/dialects/messages-body';
export { readDocument } from '../src/core/readers/read-document';
export { readTranscript } from '../src/core/readers/read-transcript';
export { lint } from '../src/core/rules/lint';
export { analyze } from '../src/core/stepper/analyze';
