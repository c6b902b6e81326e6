// The core alone, inside this process.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from '../../scripts/import-source.mjs';
import { root } from '../../scripts/run.mjs';
import { chatBody } from './generate.mjs';
import { DIST, median, peers, race, say, show, timeMs, times } from './measure.mjs';

export async function loadEngine() {
  const { loadCounter } = await importSource('src/node/counter.ts');
  return { core: await importSource('scripts/engine.ts'), counter: loadCounter('vocabulary', DIST) };
}

export async function benchCounting() {
  const { counter } = await loadEngine();
  const { countTokens } = peers()('gpt-tokenizer');
  // Other people's prose and code, which neither counter has seen: each round takes its own part.
  const folder = path.join(root, 'node_modules');
  const names = readdirSync(folder, { recursive: true })
    .filter((name) => /(readme\.md|\.d\.ts)$/i.test(name))
    .sort((a, b) => a.localeCompare(b));
  const parts = [0, 1, 2, 3, 4].map((part) =>
    names
      .filter((_, index) => index % 5 === part)
      .map((name) => readFileSync(path.join(folder, name), 'utf8').replaceAll('<|', '< ')),
  );
  const megabytes = median(parts.map((texts) => texts.join('').length / 1e6));
  const [ours, peer] = await race(
    5,
    (round) => parts[round].forEach((text) => counter.count(text, 'new')),
    (round) => parts[round].forEach((text) => countTokens(text)),
  );
  say(
    peer / ours >= 1.5,
    `counting: ${((megabytes * 1000) / ours).toFixed(0)} MB/s, ${times(peer / ours)} the throughput of gpt-tokenizer`,
  );
}

export async function benchReplay() {
  const { core, counter } = await loadEngine();
  const { AIMessage, HumanMessage, trimMessages } = peers()('@langchain/core/messages');
  const body = chatBody(500);
  const text = JSON.stringify(body);
  const messages = body.messages.map(
    ({ role, content }) => new (role === 'user' ? HumanMessage : AIMessage)(content[0].text ?? content),
  );
  const tokenCounter = (list) => list.reduce((sum, { content }) => sum + Math.ceil(content.length / 3), 0);
  const policy = core.parsePolicy('token-window:budget=8000');
  const prepare = () => core.prepareTraffic(core.readTranscript(text), core.createEngine(counter));
  const traffic = prepare();
  const first = await timeMs(() => core.replay(traffic, policy));
  const [ours, peer] = await race(
    15,
    () => core.replay(traffic, policy),
    async () => {
      for (let length = 1; length <= messages.length; length += 2) {
        await trimMessages(messages.slice(0, length), {
          maxTokens: 8000,
          strategy: 'last',
          startOn: 'human',
          tokenCounter,
        });
      }
    },
  );
  const [whole] = await race(5, () => core.replay(prepare(), policy));
  say(
    peer / ours >= 100,
    `replaying 500 turns: ${show(ours)}, ${times(peer / ours)} faster than trimMessages (${show(peer)})`,
  );
  say(null, `the first replay, before the engine has optimised it: ${show(first)}, ${times(peer / first)}`);
  say(null, `with parsing and counting from nothing: ${show(whole)}, ${times(peer / whole)}`);
}

export async function benchHostile() {
  const { core, counter } = await loadEngine();
  const shapes = {
    letter: 'a',
    space: ' ',
    'line break': '\n',
    accent: '\u0301\u0316',
    quote: '"',
    digit: '1',
    brace: '{',
    clock: 'today: ',
  };
  const ratios = [];
  for (const [name, unit] of Object.entries(shapes)) {
    const check = (characters, round) => {
      const body = chatBody(2);
      // Each round has a text of its own. The counter remembers the short one from round to round, but not the long one.
      body.system[0].text += `${round}${unit.repeat(characters / unit.length)}é.`;
      core.lint(core.analyze(core.readTranscript(JSON.stringify(body)), core.createEngine(counter)));
      core.lint(
        core.analyze(core.readDocument(`${body.system[0].text} {{a}} b`, 'a.prompty'), core.createEngine(counter)),
      );
    };
    const [small, large] = await race(
      3,
      (round) => check(200_000, round),
      (round) => check(2_000_000, round),
    );
    ratios.push([large / small, name]);
  }
  const [[ratio, name]] = ratios.sort(([a], [b]) => b - a);
  say(ratio < 20, `a run of one character, ten times as long: at worst ${times(ratio)} the time (${name})`);
}
