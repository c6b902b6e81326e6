import { describe, expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { replay } from '../../../src/core/replay/replay';
import { SessionLog, usage } from '../support/claude-code';
import { analysisOf, assistant, at, body, logText, marked, text, trafficOf, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const sharesOf = (input) =>
  analysisOf(input)
    .steps.at(-1)!
    .waste.shares.map(({ cause, missedTokens }) => [cause, Math.round(missedTokens / 1000)]);

describe('in whole requests', () => {
  const system = [text('x-anthropic-billing-header: cc_version=2.1.0; cc_entrypoint=cli;'), marked(words(5000))];
  const history = [user('Go'), assistant('Yes')];
  const opening = [
    at(0, body({ system, messages: [user(marked('Go'))] })),
    at(10, body({ system, messages: [...history, user(marked(words(20_000, 'old')))] })),
  ];
  const asking = (fields = {}) =>
    body({
      system,
      messages: [
        ...history,
        user(words(20_000, 'old')),
        assistant('Done'),
        user(marked('Your task is to create a detailed summary of the conversation')),
      ],
      ...fields,
    });
  const summary = (kept: object[]) =>
    body({
      system,
      messages: [user(`This session is being continued from ${words(2000, 'summary')}`), ...kept, user(marked('On'))],
    });
  const lastTurn = [assistant('Yes'), user(words(20_000, 'old')), assistant('Done')];

  test.each([
    ['the call for a summary', 900, asking(), [['ttl-expired', 25]]],
    ['that call with no pause', 60, asking(), []],
    ['that call on another model', 900, asking({ model: 'claude-opus-4-7' }), [['compaction', 25]]],
    [
      'a summary with the last turn',
      900,
      summary(lastTurn),
      [
        ['compaction', 20],
        ['ttl-expired', 5],
      ],
    ],
    ['that summary with no pause', 60, summary(lastTurn), [['compaction', 20]]],
    ['a summary alone', 900, summary([assistant('Well')]), [['ttl-expired', 5]]],
  ])('a pause takes what %s would have read', (_, seconds, request, shares) =>
    expect(sharesOf(logText([...opening, at(seconds, request)]))).toEqual(shares),
  );

  test('a lifetime that outlasts the pause is not blamed for the compaction', () => {
    const traffic = trafficOf(logText([...opening, at(900, summary(lastTurn))]));
    const { miss } = replay(traffic, parsePolicy('lifetime:ttl=1h')).steps.at(-1)!;
    expect(miss).toMatchObject({ causes: [{ cause: 'compaction' }], isFromPolicy: false });
  });
});

describe("in an agent's log", () => {
  function compacted(pauseSeconds: number, billed: object, firstTokens = 20_000) {
    const log = new SessionLog()
      .user('Go')
      .reply('m0', 'Yes', usage(0, firstTokens))
      .user('On')
      .reply('m1', 'Done', usage(firstTokens, 60_000));
    log.seconds += pauseSeconds;
    return log
      .add({ type: 'system', subtype: 'compact_boundary', parentUuid: null, logicalParentUuid: log.last })
      .user('This session is being continued from', { isCompactSummary: true })
      .reply('m2', 'Well', billed).text;
  }

  test.each([
    [
      'the opening has expired',
      compacted(7200, usage(0, 23_000)),
      [
        ['compaction', 3],
        ['ttl-expired', 20],
      ],
    ],
    ['there was no pause', compacted(0, usage(0, 23_000)), [['compaction', 23]]],
    ['another call kept the opening warm', compacted(7200, usage(18_000, 5000)), [['compaction', 5]]],
    ['the log began with a long history', compacted(7200, usage(0, 23_000), 90_000), [['compaction', 23]]],
  ])('a compaction is shared out where %s', async (_, log, shares) => {
    expect(sharesOf(log)).toEqual(shares);
    const { wasteUsd } = await sandbox({ 'session.jsonl': log }).json('report session.jsonl');
    expect(wasteUsd).toBeCloseTo(analysisOf(log).steps.at(-1)!.waste.costUsd!, 6);
  });
});
