// Fits the estimator's weights to the vocabulary counter, and reports its error on files kept out of the fit.
// Usage: node scripts/fit-estimator.mjs LABEL=FOLDER...   Every label weighs the same, however much text it has.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { importSource } from './import-source.mjs';
import { loadVocabularyCounter } from './vocabulary/load-counter.mjs';

const WEIGHTS_PATH = fileURLToPath(
  new URL('../src/core/providers/anthropic/counting/text/estimator-weights.ts', import.meta.url),
);
const FAMILIES = ['old', 'new'];
const SAMPLES_PER_LABEL = 4000;
const SAMPLE_LENGTHS = [40, 120, 400, 1500, 4000];
const HELD_OUT_ONE_IN = 4;
const SWEEPS = 3000;
const RIDGE = 2e-8;

const hashOf = (text) => createHash('sha256').update(text).digest().readUInt32BE();

/** Stretches of whole lines of several lengths, spread evenly over the files of a folder. */
function readSamples(label, folder) {
  const names = readdirSync(folder).sort();
  const samplesPerFile = Math.ceil(SAMPLES_PER_LABEL / names.length);
  return names.flatMap((name) => {
    const text = readFileSync(join(folder, name), 'utf8');
    const stretches = Array.from({ length: samplesPerFile }, (_, index) => {
      const start = text.lastIndexOf('\n', hashOf(name + index) % text.length) + 1;
      const length = SAMPLE_LENGTHS[hashOf(index + name) % SAMPLE_LENGTHS.length];
      const lineEnd = text.indexOf('\n', start + length / 2);
      return text.slice(start, Math.min(lineEnd < 0 ? Infinity : lineEnd, start + 4 * length)).trim();
    });
    const heldOut = hashOf(name) % HELD_OUT_ONE_IN === 0;
    return [...new Set(stretches)].filter(Boolean).map((stretch) => ({ label, heldOut, text: stretch }));
  });
}

function countFeatures(text, { kinds, targets, features }) {
  const visits = new Map();
  for (let index = 0, state = 0; index < text.length; index++) {
    const transition = state + kinds[text.charCodeAt(index)];
    visits.set(transition, (visits.get(transition) ?? 0) + 1);
    state = targets[transition];
  }
  const counts = new Map();
  for (const [transition, count] of visits) {
    for (const name of features[transition]) counts.set(name, (counts.get(name) ?? 0) + count);
  }
  return counts;
}

/**
 * Least squares on relative error, by coordinate descent. No weight may be negative, so adding text never lowers an
 * estimate. A slight ridge hands what rare pairs of characters would claim to the characters' own weights.
 */
function fit(samples, family) {
  const names = [...new Set(samples.flatMap(({ counts }) => [...counts.keys()]))].sort((a, b) => (a < b ? -1 : 1));
  const columns = new Map(names.map((name, index) => [name, index]));
  const gram = names.map(() => new Float64Array(names.length));
  const moments = new Float64Array(names.length);
  for (const { counts, tokens, share } of samples) {
    // The offset keeps one token's difference in a very short text from outweighing everything else.
    const importance = share / (tokens[family] + 20) ** 2;
    const indices = [...counts.keys()].map((name) => columns.get(name));
    const values = [...counts.values()];
    for (let a = 0; a < indices.length; a++) {
      moments[indices[a]] += importance * values[a] * tokens[family];
      for (let b = 0; b < indices.length; b++) gram[indices[a]][indices[b]] += importance * values[a] * values[b];
    }
  }
  names.forEach((name, index) => (gram[index][index] += name.includes('_') ? 100 * RIDGE : RIDGE));
  const weights = new Float64Array(names.length);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (let a = 0; a < names.length; a++) {
      let residual = moments[a];
      for (let b = 0; b < names.length; b++) residual -= gram[a][b] * weights[b];
      weights[a] = Math.max(0, weights[a] + residual / gram[a][a]);
    }
  }
  const millitokens = names.map((name, index) => [name, Math.round(weights[index] * 1000)]);
  return Object.fromEntries(millitokens.filter(([, weight]) => weight > 0));
}

function writeWeights(weights) {
  const entries = (family) => Object.entries(weights[family]).map(([name, weight]) => `${name}: ${weight},`);
  const lines = (family) =>
    entries(family)
      .join(' ')
      .replace(/(.{1,115},)(?: |$)/g, '    $1\n');
  const source = `// Written by scripts/fit-estimator.mjs.
import type { TokenizerFamily } from '../text-counter';

/** Thousandths of a token for each occurrence of a feature. A feature that is not listed is free. */
// prettier-ignore
export const MILLITOKENS: Record<TokenizerFamily, Readonly<Record<string, number>>> = {
${FAMILIES.map((family) => `  ${family}: {\n${lines(family)}  },\n`).join('')}};
`;
  writeFileSync(WEIGHTS_PATH, source);
}

function describeError(samples, family, estimator) {
  const errors = samples.map(({ text, tokens }) => (100 * estimator.count(text, family)) / tokens[family] - 100);
  const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)]?.toFixed(1);
  const sizes = errors.map(Math.abs);
  return `${quantile(sizes, 0.5)} / ${quantile(sizes, 0.95)} (${quantile(errors, 0.5)})`;
}

const sources = process.argv.slice(2).map((argument) => argument.split(/=(.*)/, 2));
if (sources.length === 0) throw new Error('Usage: node scripts/fit-estimator.mjs LABEL=FOLDER...');
const counter = await loadVocabularyCounter();
const automaton = (
  await importSource('src/core/providers/anthropic/counting/text/estimator-features.ts')
).buildFeatureAutomaton();
const samples = sources.flatMap(([label, folder]) =>
  readSamples(label, folder).map((sample, _, all) => ({
    ...sample,
    share: 1 / all.length,
    counts: countFeatures(sample.text, automaton),
    tokens: Object.fromEntries(FAMILIES.map((family) => [family, counter.count(sample.text, family)])),
  })),
);
const training = samples.filter(({ heldOut }) => !heldOut);
writeWeights(Object.fromEntries(FAMILIES.map((family) => [family, fit(training, family)])));

const { estimator } = await importSource('src/core/providers/anthropic/counting/text/estimator.ts');
const report = {};
for (const [label] of sources) {
  const heldOut = samples.filter((sample) => sample.heldOut && sample.label === label);
  report[label] = { samples: heldOut.length };
  for (const family of FAMILIES) {
    const short = heldOut.filter(({ tokens }) => tokens[family] < 100);
    const long = heldOut.filter(({ tokens }) => tokens[family] >= 100);
    report[label][`${family}, 100+ tokens`] = describeError(long, family, estimator);
    report[label][`${family}, shorter`] = describeError(short, family, estimator);
  }
}
console.log('Error in percent on held-out files: median / 95th percentile (signed median)');
console.table(report);
