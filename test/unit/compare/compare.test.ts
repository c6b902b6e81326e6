import { describe, expect, test } from 'vitest';
import { comparePolicies, cumulativeCostsUsd, scorePolicy } from '../../../src/core/replay/compare/compare';
import { exportComparison } from '../../../src/core/replay/compare/export';
import { project } from '../../../src/core/replay/compare/projection';
import { recommend } from '../../../src/core/recipes/recommend';
import { compareTtls } from '../../../src/core/replay/compare/views';
import { recallCurve } from '../../../src/core/replay/recall/cliff';
import { deriveProbes } from '../../../src/core/replay/recall/derive';
import { ProbeBench } from '../../../src/core/replay/recall/recall';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { finish } from '../../../src/core/work';
import { assistant, at, chat, trafficOf, user } from '../support/requests';

const costOf = (traffic, spec: string, options?) => replay(traffic, parsePolicy(spec), options).costUsd!;
const paced = (seconds: number) => trafficOf([1, 2, 3, 4, 5, 6].map((turns) => at(turns * seconds, chat(turns))));

/** The user gives an order number in turn 3, and the reply of turn 26 uses it. */
function withFact() {
  const request = chat(30);
  request.messages[4] = user(`${request.messages[4].content[0].text} order ZX-48151`);
  request.messages[51] = assistant('Order ZX-48151 has shipped.');
  return trafficOf(request);
}

test('the break-even request is where a policy becomes cheaper for good', () => {
  const traffic = trafficOf(chat(80));
  const policy = parsePolicy('sliding-window:turns=10,step=30');
  const [{ breakEvenRequest: from, cacheBreaks }] = finish(comparePolicies(traffic, [policy])).policies;
  const [own, others] = [policy, parsePolicy('as-recorded')].map((each) => cumulativeCostsUsd(replay(traffic, each))!);
  expect([
    cacheBreaks,
    own[from! - 1] >= others[from! - 1],
    own.slice(from!).every((usd, index) => usd < others[from! + index]),
  ]).toEqual([2, true, true]);
});

test('a summary is a cache break, even when an old entry near it has expired', () => {
  const traffic = trafficOf(Array.from({ length: 12 }, (_, index) => at(index * 200, chat(index + 1))));
  const { score } = scorePolicy(traffic, parsePolicy('summarize-middle:trigger=3000,keep=1,size=50'));
  expect(score.summaries).toBeGreaterThan(1);
  expect(score.cacheBreaks).toBe(score.summaries);
});

test("the better TTL depends on the log's own pauses", () => {
  const winner = (seconds: number) => {
    const { costUsd } = finish(compareTtls(paced(seconds), parsePolicy('as-recorded')));
    return costUsd['5m']! < costUsd['1h']! ? '5m' : '1h';
  };
  expect([30, 900, 7200].map(winner)).toEqual(['5m', '1h', '5m']);
});

test('a projection costs what the long conversation would, and says that it is one', () => {
  const projected = project(trafficOf(chat(5)), 60);
  expect(costOf(projected, 'unbounded')).toBeCloseTo(costOf(trafficOf(chat(60)), 'unbounded'), 9);
  const comparison = finish(comparePolicies(projected, [parsePolicy('unbounded')]));
  expect([
    comparison.requests,
    comparison.baseline.provenance,
    exportComparison(comparison, 'csv').slice(0, 19),
  ]).toEqual([60, 'estimated', 'policy (projection)']);
});

test("a policy's name stays text in CSV and Markdown", () => {
  const name = '=cmd|"[a](command:b)"';
  const comparison = finish(comparePolicies(trafficOf(chat(2)), [parsePolicy(name, { [name]: 'unbounded' })]));
  expect(exportComparison(comparison, 'csv').split('\r\n')[1]).toMatch(/^"'=cmd\|""\[a\]\(command:b\)""",0\.\d+,0,/);
  expect(exportComparison(comparison, 'markdown')).toContain('| =cmd\\|"\\[a\\](command:b)" |');
  expect(JSON.parse(exportComparison(comparison, 'json')).policies[0].spec).toBe(name);
});

describe('recall', () => {
  const traffic = withFact();
  const bench = new ProbeBench(traffic, finish(deriveProbes(traffic)));

  test('a value that a much later reply uses becomes a probe', () => {
    expect(bench.probes).toMatchObject([{ evidence: 'ZX-48151', request: 25, isDerived: true }]);
  });

  test.each([
    ['unbounded', 'kept', null],
    ['sliding-window:turns=10', 'lost', 12],
    ['sliding-window:turns=10,pin=3', 'kept', null],
    ['summarize-middle:trigger=6000', 'summarised', 10],
  ])('under %s it is %s, from request %s', (spec, state, fromRequest) => {
    expect(scorePolicy(traffic, parsePolicy(spec), { bench }).score.recall!.results).toMatchObject([
      { state, fromRequest },
    ]);
    const counted = scorePolicy(traffic, parsePolicy(spec), { bench, onlyCountsLosses: true });
    expect(counted.score.recall!.results).toMatchObject([{ state, fromRequest: null }]);
  });

  test('evidence that is not in the transcript is not scored', () => {
    expect(new ProbeBench(traffic, [{ question: '?', evidence: 'never said', answer: '!' }])).toMatchObject({
      probes: [],
      unplaced: [{ evidence: 'never said' }],
    });
  });

  test('the cliff is the smallest window that still reaches the fact', () => {
    const { points, cliffTokens } = finish(recallCurve(traffic, bench));
    expect(
      points.map(({ budgetTokens, keptShare }) => keptShare === Number(budgetTokens >= cliffTokens!)),
    ).not.toContain(false);
    expect(cliffTokens).toBeGreaterThan(23 * 600);
  });
});

describe('recommend', () => {
  const sampleOf = (traffic) => ({ traffic, bench: new ProbeBench(traffic, finish(deriveProbes(traffic))) });

  test('changes nothing where nothing helps', () => {
    expect(finish(recommend([sampleOf(paced(10))], { recallFloor: 1 })).recipe.verdict).toBe('change-nothing');
  });

  test('finds the longer TTL where pauses call for it', () => {
    expect(finish(recommend([sampleOf(paced(900))], { recallFloor: 1 })).best).toMatchObject({
      score: { spec: expect.stringMatching(/^as-recorded\+lifetime:template=/) },
      caching: { ttl: '1h' },
    });
  });

  test('takes the cheapest that meets the floor and the limit, or says that none does', () => {
    const sample = sampleOf(withFact());
    const { best, candidates } = finish(recommend([sample], { recallFloor: 0, contextLimitTokens: 9000 }));
    expect(best!.score.costUsd).toBe(
      Math.min(...candidates.filter(({ score }) => score.peakTokens <= 9000).map(({ score }) => score.costUsd!)),
    );
    expect(finish(recommend([sample], { recallFloor: 1, contextLimitTokens: 9000 })).recipe.verdict).toBe(
      'none-qualifies',
    );
    expect(
      finish(recommend([sample], { recallFloor: 1, contextLimitTokens: 9000, trustsSummaries: true })).best!.score.spec,
    ).toContain('summarize-middle');
  });
});

test('policies that come to the same are replayed once, and each scores as it does alone', () => {
  const [traffic, played] = [paced(400), new Map()];
  const kinds = [
    [
      'as-recorded',
      'as-recorded+lifetime:calls=subagents',
      'lifetime:ttl=5m',
      'as-recorded+keep-tools+keep-model',
      'lifetime+lifetime:ttl=5m',
    ],
    ['lifetime', 'as-recorded+lifetime', 'as-recorded+keep-model+lifetime:calls=main', 'lifetime:ttl=5m+lifetime'],
    ['lifetime:ttl=off'],
    ['sliding-window:turns=2', 'unbounded+sliding-window:turns=2,step=1'],
    ['sliding-window:turns=3'],
  ];
  for (const [rank, specs] of kinds.entries()) {
    for (const policy of specs.map((spec) => parsePolicy(spec)))
      expect(scorePolicy(traffic, policy, { played }).score).toEqual(scorePolicy(traffic, policy).score);
    expect(played.get(traffic).size).toBe(rank + 1);
  }
});

test('a habit with nothing to prevent scores as its own replay does', () => {
  const [traffic, policy] = [
    paced(400),
    parsePolicy('as-recorded+keep-tools+keep-model+summarize-middle:placement=system-message,trigger=900,keep=1'),
  ];
  expect(scorePolicy(traffic, policy).replay).toEqual(replay(traffic, policy));
});

test('the cost at each lifetime is the same with the replays that were made before', () => {
  const [traffic, played, policy] = [paced(400), new Map(), parsePolicy('as-recorded')];
  for (const each of [policy, parsePolicy('lifetime:ttl=1h')]) scorePolicy(traffic, each, { played });
  const { costUsd } = finish(compareTtls(traffic, policy, { played }));
  expect(costUsd).toEqual(finish(compareTtls(traffic, policy)).costUsd);
  expect(costUsd['1h']).not.toBe(costUsd['5m']);
});
