// Checks the built command line on the corpus's real files, against figures worked out here from the files themselves.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { readJson, runNode } from '../run.mjs';

if (!process.argv[2]) throw new Error('Usage: node scripts/corpus/files.mjs CORPUS_DIRECTORY');
const inCorpus = (name) => path.resolve(process.argv[2], 'files', name);
const cli = (...args) => JSON.parse(runNode(['dist/cli.js', ...args, '--json'], { stdio: 'pipe' }));
const requestsIn = (name) => cli('analyze', inCorpus(name)).files[0].requests;
const linesOf = (name) =>
  readFileSync(inCorpus(name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const documentOf = (name) => readJson(inCorpus(name));
const sum = (rows) => rows.reduce((totals, row) => totals.map((total, index) => total + (row[index] ?? 0)), [0, 0, 0]);
const anthropic = (usage) => [
  usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens,
  usage.cache_read_input_tokens,
  usage.output_tokens,
];

function streamed({ body, body_raw: text }) {
  if (body) return anthropic(body.usage);
  const events = [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data));
  return anthropic({
    ...events[0].message.usage,
    output_tokens: events.findLast(({ usage }) => usage).usage.output_tokens,
  });
}

/** For each billed request: its whole prompt, the part that was read, and its output. */
const BILLS = {
  'claude-trace/claude-code-traffic.jsonl': (name) => linesOf(name).map(({ response }) => streamed(response)),
  'har/anthropic-thinking.har': (name) =>
    documentOf(name).log.entries.map(({ response }) => anthropic(JSON.parse(response.content.text).usage)),
  'message-batches/results.jsonl': (name) => linesOf(name).map(({ result }) => anthropic(result.message.usage)),
  'anthropic-messages/server-compaction.jsonl': (name) =>
    linesOf(name).map(({ response: { usage } }) => sum((usage.iterations ?? [usage]).map(anthropic))),
  'bedrock-converse/claude-cachepoint.jsonl': (name) =>
    linesOf(name).map(({ response: { usage } }) => [
      usage.totalTokens - usage.outputTokens,
      usage.cacheReadInputTokens,
      usage.outputTokens,
    ]),
  'openai-chat/litellm-claude-no-cache.json': (name) =>
    [documentOf(name).response.usage].map((usage) => [
      usage.prompt_tokens,
      usage.cache_read_input_tokens,
      usage.completion_tokens,
    ]),
  'langchain/claude-dumpd-messages.json': (name) =>
    documentOf(name)
      .flatMap(({ kwargs }) => kwargs.usage_metadata ?? [])
      .map((usage) => [usage.input_tokens, usage.input_token_details.cache_read, usage.output_tokens]),
  'cline/v4-session.messages.json': (name) =>
    documentOf(name)
      .messages.flatMap(({ metrics }) => metrics ?? [])
      .map((usage) => [usage.inputTokens, usage.cacheReadTokens, usage.outputTokens]),
};

const recordedIn = (name) =>
  requestsIn(name).map(({ recorded: usage }) => [
    usage.input + usage.cacheWrite5m + usage.cacheWrite1h + usage.cacheRead,
    usage.cacheRead,
    usage.output,
  ]);
for (const [name, billsOf] of Object.entries(BILLS)) assert.deepEqual(recordedIn(name), billsOf(name), name);
console.log(`${Object.keys(BILLS).length} formats have the usage of every request right`);

const codex = 'codex/rollout-0.118-compaction.jsonl';
const total = linesOf(codex).findLast(({ payload }) => payload.info).payload.info.total_token_usage;
assert.equal(recordedIn(codex).length, 124);
assert.deepEqual(sum(recordedIn(codex)), [total.input_tokens, total.cached_input_tokens, total.output_tokens]);
console.log("codex: 124 requests, which add up to the log's own running total");

const trace = 'claude-trace/claude-code-traffic.jsonl';
const misses = requestsIn(trace).flatMap(({ miss }, index) =>
  miss ? [[linesOf(trace)[index].request.body.tools.length, miss.cause]] : [],
);
assert.deepEqual(misses, [[1, 'compaction']]);
console.log('claude-trace: one miss, at the call that asks for a summary and sends one tool');

const logs = readdirSync(inCorpus('claude-code')).filter((name) => name.endsWith('.jsonl'));
let judged = 0;
for (const name of logs) {
  const file = inCorpus(`claude-code/${name}`);
  const { requests, fidelity } = cli('compare', file, '--policy', 'as-recorded');
  const [error, without] = [fidelity.simulatedUsd, fidelity.withoutOutsideUsd].map(
    (usd) => (usd / fidelity.recordedUsd - 1) * 100,
  );
  console.log(
    `${name}: ${requests} requests, $${fidelity.recordedUsd.toFixed(2)}; simulated ${error.toFixed(1)}%, without ${fidelity.outsideEvents} outside events ${without.toFixed(1)}%`,
  );
  if (requests >= 100) judged++;
  assert.ok(requests < 100 || Math.abs(error) <= 5, `${name} is simulated over 5% off`);
  const analysed = cli('analyze', file).files.flatMap((entry) => entry.requests);
  const report = cli('report', file);
  assert.deepEqual(
    [report.requests, report.usage.cacheRead],
    [analysed.length, analysed.reduce((read, { recorded }) => read + recorded.cacheRead, 0)],
    `report on ${name}`,
  );
}
assert.ok(judged > 0);
