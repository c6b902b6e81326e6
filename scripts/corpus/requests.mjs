// Small requests, counted by the API on many models, test the framing around the text.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from '../import-source.mjs';
import { loadVocabularyCounter } from '../vocabulary/load-counter.mjs';

// A block is sized once, wherever it stands, so white space at the end of an assistant message can be a token off.
const MOST_TOKENS_OFF = 2;

if (!process.argv[2]) throw new Error('Usage: node scripts/corpus/requests.mjs CORPUS_DIRECTORY');
const { createEngine, createLayOut, readBody } = await importSource('scripts/engine.ts');
const layOut = createLayOut(createEngine(await loadVocabularyCounter()));
const lines = readFileSync(path.join(process.argv[2], 'texts', 'fixtures-requests.jsonl'), 'utf8')
  .trim()
  .split('\n');
const rows = lines
  .map((line) => JSON.parse(line))
  .flatMap(({ name, request, inputTokens }) =>
    Object.entries(inputTokens).map(([model, recorded]) => ({
      name,
      model,
      recorded,
      counted: layOut({ request: readBody({ ...request, model }) }).totalTokens,
    })),
  );
const wrong = rows.filter(({ counted, recorded }) => Math.abs(counted - recorded) > MOST_TOKENS_OFF);
const exact = rows.filter(({ counted, recorded }) => counted === recorded);
for (const { name, model, counted, recorded } of wrong)
  console.error(`${name} on ${model}: counted ${counted}, recorded ${recorded}`);
console.log(
  `fixtures-requests.jsonl: ${exact.length} of ${rows.length} exact, ${wrong.length} over ${MOST_TOKENS_OFF} tokens off`,
);
if (wrong.length > 0 || rows.length === 0) process.exitCode = 1;
