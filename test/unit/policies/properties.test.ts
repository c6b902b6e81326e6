import fc from 'fast-check';
import { expect, test } from 'vitest';
import { rejectionsOf } from '../../../src/core/rules/rejections';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { KNOWN_MODELS } from '../../../src/core/providers/catalogue';
import { historyTokens } from '../../../src/core/providers/layout';
import { lint } from '../../../src/core/rules/lint';
import { renderBody, renderLogRecord, sumUsage } from '../../../src/core/transcript';
import { conversation, faultsOf, policySpec, SEEDED, windowSpec } from '../support/generate';
import { analysisOf, estimating, trafficOf } from '../support/requests';

function renderAll(request, spec: string) {
  const traffic = trafficOf(request, estimating());
  const render = createRenderer(traffic, parsePolicy(spec));
  return { traffic, rendered: traffic.order.map(render) };
}

test.each([
  ['a window', windowSpec],
  ['any composition of policies', policySpec],
])('%s yields valid requests', (_, specs) => {
  const property = fc.property(conversation, specs, (request, spec) => {
    for (const { layout } of renderAll(request, spec).rendered) {
      expect(faultsOf({ ...renderBody(layout.request), betas: layout.request.betas })).toEqual([]);
    }
  });
  fc.assert(property, SEEDED);
});

test('on any model, a rendered body passes lint, but for the settings that the model does not take', () => {
  const models = fc.constantFrom(undefined, ...KNOWN_MODELS.map(({ id }) => id));
  const property = fc.property(conversation, policySpec, models, (request, spec, model) => {
    const traffic = trafficOf(request, estimating());
    const { call } = createRenderer(traffic, parsePolicy(spec), { model })(traffic.recorded.length - 1);
    const errors = lint(analysisOf([renderLogRecord(call)], {}, estimating())).filter(
      ({ severity }) => severity === 'error',
    );
    expect(
      errors.map(({ rule }) => rule).filter((rule) => model === undefined || rule !== 'thinking-settings'),
    ).toEqual([]);
    expect(rejectionsOf(call, traffic.engine)).toEqual(errors.map(({ message }) => expect.stringContaining(message)));
  });
  fc.assert(property, SEEDED);
});

test('the rendered log, read back, has the usage that the replay reported', () => {
  const property = fc.property(conversation, policySpec, (request, spec) => {
    const { traffic, rendered } = renderAll(request, spec);
    const readBack = analysisOf(
      rendered.map(({ call }) => renderLogRecord(call)),
      {},
      estimating(),
    );
    expect(sumUsage(readBack.steps.map(({ predicted }) => predicted!))).toEqual(
      replay(traffic, parsePolicy(spec)).usage,
    );
  });
  fc.assert(property, SEEDED);
});

test('a request renders the same alone as after those before it', () => {
  const property = fc.property(conversation, policySpec, (request, spec) => {
    const { traffic, rendered } = renderAll(request, spec);
    const alone = createRenderer(traffic, parsePolicy(spec))(rendered.length - 1);
    expect(renderBody(alone.layout.request)).toEqual(renderBody(rendered.at(-1)!.layout.request));
  });
  fc.assert(property, SEEDED);
});

test('a token window stays in its budget, or says that it cannot', () => {
  const property = fc.property(conversation, fc.integer({ min: 100, max: 3000 }), fc.nat(2), (request, budget, pin) => {
    for (const { layout, draft } of renderAll(request, `token-window:budget=${budget},pin=${pin}`).rendered) {
      const isExcused = draft.notes.some((note) => note.includes('over the budget'));
      expect(isExcused || historyTokens(layout) <= budget).toBe(true);
    }
  });
  fc.assert(property, SEEDED);
});

test('as-recorded and unbounded give back the body as it was written', () => {
  const property = fc.property(conversation, fc.constantFrom('as-recorded', 'unbounded'), (request, spec) => {
    expect(renderBody(renderAll(request, spec).rendered.at(-1)!.layout.request)).toEqual(request);
  });
  fc.assert(property, SEEDED);
});
