// Every recorded count of a single user message must match the vocabulary counter exactly.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadVocabularyCounter } from '../vocabulary/load-counter.mjs';

const MODELS = {
  'claude-opus-4-5': { family: 'old', baseTokens: 7, head: true, trim: false },
  'claude-opus-4-7': { family: 'new', baseTokens: 11, head: true, trim: false },
  'claude-opus-4-8': { family: 'new', baseTokens: 6, head: false, trim: false },
  'claude-sonnet-5': { family: 'new', baseTokens: 6, head: false, trim: false },
  'claude-fable-5': { family: 'new', baseTokens: 6, head: false, trim: false },
  'claude-opus-5': { family: 'new', baseTokens: 6, head: false, trim: true },
};

const corpusDirectory = process.argv[2];
if (!corpusDirectory) throw new Error('Usage: node scripts/corpus/texts.mjs CORPUS_DIRECTORY');
const counter = await loadVocabularyCounter();

for (const name of ['fixtures-edge-cases.jsonl', 'fixtures-pieces.jsonl']) {
  const lines = readFileSync(join(corpusDirectory, 'texts', name), 'utf8')
    .trim()
    .split('\n');
  let exact = 0;
  for (const line of lines) {
    const { model, text, inputTokens } = JSON.parse(line);
    if (!MODELS[model]) throw new Error(`${name}: no framing is listed for ${model}.`);
    const { family, baseTokens, ...edges } = MODELS[model];
    const counted = baseTokens + counter.countMessage(text, family, edges);
    if (counted === inputTokens) exact++;
    else console.error(`${model} ${JSON.stringify(text)}: counted ${counted}, recorded ${inputTokens}`);
  }
  console.log(`${name}: ${exact} of ${lines.length} exact`);
  if (exact < lines.length) process.exitCode = 1;
}
