import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { recommend } from '../../../src/core/recipes/recommend';
import { cumulativeCostsUsd, scorePolicy } from '../../../src/core/replay/compare/compare';
import { ownRecallText, recallText } from '../../../src/core/replay/compare/export';
import { droppedInstructions, standingInstructionsIn } from '../../../src/core/replay/recall/instructions';
import { keptShare, leastKeptShare, ProbeBench } from '../../../src/core/replay/recall/recall';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { finish } from '../../../src/core/work';
import { comparePaths } from '../../../src/service/compare';
import { planBreakpoints } from '../../../src/service/editor/breakpoint-plan';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { queriesOf } from '../../../src/service/preview/queries';
import { recommendForPaths } from '../../../src/service/recommend';
import { Workspace } from '../../../src/service/workspace';
import { emptyHost, previewOf } from '../support/preview';
import { analysisOf, assistant, at, body, chat, logText, trafficOf, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const RULE = 'Never email the auditors.';
const probeOf = (evidence: string) => ({ question: 'What is the rule?', evidence, answer: evidence });
const sampleOf = (input, probes = []) => {
  const traffic = trafficOf(input);
  return { traffic, bench: finish(ProbeBench.of(traffic, probes)) };
};
const adviceFor = (samples, requirements = {}) => finish(recommend(samples, requirements)).recipe;
const trims = ({ steps }) => steps.some(({ dropsContent }) => dropsContent);
const recallUnder = ({ traffic, bench }, spec: string) => scorePolicy(traffic, parsePolicy(spec), { bench }).score;
const paused = [1, 2, 3, 4, 5, 6, 7, 8].map((turns) => at(turns * 900, chat(turns)));

/** Each pair is the turn in which the user gives an id, and the turn whose reply quotes it. */
function chatWith(turns: number, ...uses: [number, number][]) {
  const request = chat(turns, { systemWords: 1100 });
  request.messages[4] = user(`${words(300, 'q2')}. ${RULE}`);
  for (const [given, quoted] of uses) {
    request.messages[2 * given] = user(`${words(300, `q${given}`)} ZX-481${given}`);
    request.messages[2 * quoted + 1] = assistant(`${words(300, `a${quoted}`)} ZX-481${given}`);
  }
  return request;
}

describe('one adviser', { timeout: 60_000 }, () => {
  test('Overview, both Compares and recommend have one headline, and the row costs what it promises', async () => {
    const question = { paths: [sandbox({ 'a.jsonl': logText(paused) }).path('a.jsonl')], scenario: {} };
    const workspace = new Workspace(emptyHost());
    const { recipe } = (await recommendForPaths(workspace, { ...question, requirements: {} })).recommendation;
    const { advice, comparison } = await comparePaths(workspace, question);
    const queries = queriesOf(previewOf(paused));
    const view = await queries.compare({ scenario: { ...AS_RECORDED, ttl: '5m' }, extraSpecs: [] }, {});
    const overview = await queries.recipe({ withTrims: true }, {});
    expect(recipe.headline).toMatch(/^Save .* drop nothing/);
    expect([advice, view.recipe, overview].map(({ headline }) => headline)).toEqual(Array(3).fill(recipe.headline));
    expect([
      comparison.policies.find(({ spec }) => spec === comparison.recipeSpec).costUsd,
      view.policies.find(({ score }) => score.name === 'The recipe').score.costUsd,
    ]).toEqual([recipe.costAfterUsd, recipe.costAfterUsd]);
  });

  test('Compare does not advise a cheaper policy whose requests are over the context window', async () => {
    const large = [1, 2, 3].map((turns) =>
      at(turns * 900, chat(turns, { model: 'claude-haiku-4-5', systemWords: 205_000 })),
    );
    const view = await queriesOf(previewOf(large)).compare(
      { scenario: AS_RECORDED, extraSpecs: ['lifetime:ttl=1h'] },
      {},
    );
    const { score: cheapest } = view.policies[0];
    expect(cheapest.costUsd).toBeLessThan(view.baseline.costUsd * 0.9);
    expect(cheapest.requestsOverContextWindow).toBe(3);
    expect(view.recipe).toMatchObject({ steps: [], headline: 'Nothing that was tried meets all the requirements.' });
  });

  test('the cost of a policy includes the summaries that it has written', () => {
    const { score, replay } = scorePolicy(trafficOf(chat(20)), parsePolicy('summarize-middle:trigger=3000,keep=1'));
    const summariesUsd = replay.calls.reduce((sum, { costUsd }) => sum + costUsd, 0);
    expect(summariesUsd).toBeGreaterThan(0.01);
    expect(score.costUsd).toBeCloseTo(score.cost.input + summariesUsd, 9);
    expect(cumulativeCostsUsd(replay).at(-1)).toBeCloseTo(score.costUsd, 9);
  });

  test('content is dropped only with a floor or a probe, and never if it must be lossless', () => {
    const request = chatWith(60, [50, 53]);
    const [bare, probed] = [sampleOf(request), sampleOf(request, [probeOf(RULE)])];
    expect(
      [
        adviceFor([bare]),
        adviceFor([bare], { recallFloor: 0.9 }),
        adviceFor([probed]),
        adviceFor([probed], { recallFloor: 0, isLossless: true }),
      ].map(trims),
    ).toEqual([false, true, true, false]);
  });

  test('a trim is priced against the best repair', () => {
    const sample = sampleOf(Array.from({ length: 20 }, (_, turn) => at(turn * 900, chat(turn + 1))));
    const [lossless, trimmed] = [adviceFor([sample]), adviceFor([sample], { recallFloor: 0 })];
    const [, adds] = /dropping content adds \$(\d+\.\d+)/.exec(trimmed.reasons[0]);
    expect(Number(adds)).toBeCloseTo(lossless.costAfterUsd - trimmed.costAfterUsd, 2);
  });

  test('a floor holds in each conversation, and the floor that is advised does allow a trim', () => {
    const near = chatWith(40, ...Array.from({ length: 20 }, (_, turn): [number, number] => [turn + 5, turn + 7]));
    const samples = [sampleOf(near), sampleOf(chatWith(60, [12, 58], [40, 42], [45, 47]))];
    const limits = { contextLimitTokens: 12_000 };
    const refused = adviceFor(samples, { ...limits, recallFloor: 0.9 });
    expect(refused.verdict).toBe('none-qualifies');
    const [, percent] = /ower the floor to (\d+)%/.exec(refused.reasons.join(' '));
    expect(percent).toBe('66');
    expect(trims(adviceFor(samples, { ...limits, recallFloor: Number(percent) / 100 }))).toBe(true);
  });

  test('a lower floor is not advised where a probe would still forbid the trim', () => {
    const sample = sampleOf(chatWith(60, [20, 58]), [probeOf('q20 ZX-48120')]);
    const reasons = adviceFor([sample], { contextLimitTokens: 9000 }).reasons.join(' ');
    expect(reasons).toContain('would lose your probe');
    expect(reasons).not.toMatch(/lower the floor/i);
  });

  test('Place Breakpoints marks the document of a lone request, and not its question', () => {
    const content = [words(3000), 'What is rule 3?'].map((text) => ({ type: 'text', text }));
    const written = JSON.stringify(body({ messages: [{ role: 'user', content }] }));
    const { fix } = finish(planBreakpoints(analysisOf(written), written));
    const [{ content: placed }] = JSON.parse(applyEdits(written, fix.edits)).messages;
    expect(placed.map((block) => 'cache_control' in block)).toEqual([true, false]);
  });
});

describe('recall', () => {
  const WINDOW = 'sliding-window:turns=4';

  test("each conversation's last reply is read, and each conversation is tallied apart", () => {
    const conversation = (name: string, givenTurn: number) => {
      const messages = Array.from({ length: 10 }, (_, turn) => [
        user(`${name} asks ${turn === givenTurn ? `about ${name}-48151` : turn}`),
        assistant(`${name} answers`),
      ]).flat();
      const reply = { role: 'assistant', type: 'message', content: [{ type: 'text', text: `${name}-48151 is done` }] };
      return Array.from({ length: 10 }, (_, turn) =>
        at(turn, body({ messages: messages.slice(0, 2 * turn + 1) }), turn === 9 ? reply : undefined),
      );
    };
    const { recall } = recallUnder(sampleOf([...conversation('AB', 2), ...conversation('CD', 7)]), WINDOW);
    const states = Object.fromEntries(recall.results.map(({ probe, state }) => [probe.evidence, state]));
    expect(states).toEqual({ 'AB-48151': 'lost', 'CD-48151': 'kept' });
    expect([keptShare(recall), leastKeptShare(recall)]).toEqual([0.5, 0]);
  });

  test("the user's probes are shown apart from derived ones", () => {
    const score = recallUnder(sampleOf(chatWith(20, [10, 12], [14, 16]), [probeOf(RULE)]), WINDOW);
    expect([ownRecallText(score), recallText(score)]).toEqual(['0 of 1', '100%']);
  });

  test.each([
    [`Thanks. ${RULE} What is next?`, [RULE]],
    ['- Always quote prices in euros\r\n- the total', ['Always quote prices in euros']],
    ['From now on, reply in French.', ['From now on, reply in French.']],
    ['Invoices must carry the order number.', ['Invoices must carry the order number.']],
    ["Never mind the total. I never got it. I don't know why. Must we always wait?", []],
    ['```\n// Never call this twice.\n```', []],
  ])('standing instructions in %j', (text, found) => {
    expect(standingInstructionsIn(text)).toEqual(found);
  });

  test('an instruction is offered while it is dropped and has no probe', () => {
    const offered = (spec: string, probes = []) => {
      const { traffic, bench } = sampleOf(chatWith(20), probes);
      return finish(droppedInstructions(traffic, bench, parsePolicy(spec), {})).map(({ probe }) => probe.evidence);
    };
    expect([offered(WINDOW), offered('unbounded'), offered(WINDOW, [probeOf(RULE)])]).toEqual([[RULE], [], []]);
  });
});
