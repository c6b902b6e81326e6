import { expect, test } from 'vitest';
import { MOVING_PLACES } from '../../../src/core/policies/layers/plan';
import { parsePolicy } from '../../../src/core/policies/spec';
import { providerOf } from '../../../src/core/providers/registry';
import { forTemplates, specOfSteps } from '../../../src/core/recipes/recipe-file';
import { templatesOf } from '../../../src/core/recipes/repairs/repairs';
import { createRenderer } from '../../../src/core/replay/render';
import { finish } from '../../../src/core/work';
import { LANGUAGES } from '../../../src/service/ship/code/lines';
import { loggedPromptsOf, recipeTemplatesOf } from '../../../src/service/ship/code/logged-prompts';
import { programOf } from '../../../src/service/ship/code/program';
import { shippingOf } from '../../../src/service/ship/shipping';
import { callOf, runCode, spelledOut } from '../../support/built-requests.mjs';
import { marked, trafficOf, words } from '../support/requests';
import { logOf } from './support';

const schema = { type: 'object', properties: { z: { type: 'string' }, a: { type: 'number' } } };
const tools = ['z', 'a'];
const FORMS = {
  claude: (model) => ({
    body: (system, messages) => ({
      model,
      max_tokens: 9,
      tools: [{ name: 'z', input_schema: schema }, marked({ name: 'a', input_schema: schema })],
      ...(system && { system: [marked(system)] }),
      messages,
    }),
    use: (id) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'a', input: {} }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: id }] },
    ],
  }),
  chat: {
    body: (system, messages) => ({
      model: 'gpt-6.1-sol',
      prompt_cache_key: `k${messages.length}`,
      tools: tools.map((name) => ({ type: 'function', function: { name, parameters: schema } })),
      messages: [...(system ? [{ role: 'developer', content: system }] : []), ...messages],
    }),
    use: (id) => [
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id, type: 'function', function: { name: 'a', arguments: '{}' } }],
      },
      { role: 'tool', tool_call_id: id, content: id },
    ],
  },
  responses: {
    body: (instructions, input) => ({
      model: 'gpt-6.1-sol',
      prompt_cache_key: `k${input.length}`,
      tools: tools.map((name) => ({ type: 'function', name, parameters: schema })),
      ...(instructions && { instructions }),
      input,
    }),
    use: (id) => [
      { type: 'reasoning', id: `r${id}`, summary: [], encrypted_content: 'x' },
      { type: 'function_call', call_id: id, name: 'a', arguments: '{}' },
      { type: 'function_call_output', call_id: id, output: id },
    ],
  },
};

/** Three conversations of three turns, each turn with a tool call. */
function application({ body, use }, place, heading = 'Rules') {
  return ['ann', 'bob', 'cy'].flatMap((who, number) => {
    const [history, bodies] = [[], []];
    const send = () => {
      const notes = `# Notes\n${words(150, who)}\n\n${words(20, `${who}x`)}\nMore of ${who}.`;
      const rules = `# ${heading}\n${words(400)}`;
      const clock = `Current time: 2026-12-01 1${number}:0${bodies.length}`;
      const first = { role: 'user', content: `${notes}\n\n${rules}` };
      bodies.push(
        place === 'system'
          ? body(`${clock}\n\n${first.content}`, [...history])
          : body('', [first, ...history.slice(1)]),
      );
    };
    for (const turn of [1, 2, 3]) {
      history.push({ role: 'user', content: `${who} asks ${turn}` });
      send();
      history.push(...use(`${who}${turn}`));
      send();
      history.push({ role: 'assistant', content: `Answer ${turn}` });
    }
    return bodies;
  });
}

function expectReplayed(bodies, recipes) {
  const traffic = trafficOf(logOf(bodies));
  const [template] = finish(templatesOf([traffic]));
  expect(template.requests.size).toBe(bodies.length);
  const logged = finish(loggedPromptsOf(traffic, [template.fingerprint]));
  for (const specs of recipes) {
    const steps = specs.map((spec) => forTemplates({ title: spec, spec, appliedBy: 'library' }, [template]));
    const render = createRenderer(traffic, parsePolicy(specOfSteps(steps)), {});
    const sent = [...template.requests].slice(0, 6);
    const replayed = sent.map(([{ index, model }]) => spelledOut(providerOf(model).render(render(index).call.request)));
    const program = programOf({ steps }, { logged });
    for (const language of LANGUAGES) {
      // Many projects compile for ES2022.
      expect(program.typescript).not.toContain('findLast');
      const calls = sent.map(([{ index }, match]) =>
        callOf(language, program.functions[0], bodies[index], { match, print: template.print }),
      );
      const built = runCode(language, program[language], calls).map(spelledOut);
      expect(built, `${language}: ${specs.join(' ')}`).toEqual(replayed);
      const keyOrderIn = (all) => JSON.stringify(all.map((each) => each.tools)).match(/"[az]":/g);
      expect(keyOrderIn(built)).toEqual(keyOrderIn(replayed));
    }
  }
}

const PLACES = ['tools', 'system', '2', 'opening1', 'opening3', ...Object.keys(MOVING_PLACES)];
const ARRANGEMENTS = [
  'order=3|2,late=1',
  'order=3|2,late=1,after=turn',
  'order=3|2.1',
  'order=3,late=2.1,speaker=user',
  'order=3,late=1.2',
  'order=3|2|1,grows=2',
  'order=3|2,late=1,grows=2,pieces=line',
  'order=3|2,late=1,grows=2,pieces=label',
];
const ALL_FORMS = Object.entries({
  'Claude with system messages': FORMS.claude('claude-opus-4-8'),
  'Claude without': FORMS.claude('claude-sonnet-5'),
  'Chat Completions': FORMS.chat,
  Responses: FORMS.responses,
});

test.each(ALL_FORMS)(
  'the code builds the replayed bodies from a system prompt: %s',
  (_, form) => {
    const layered = PLACES.map((place, at) => {
      const other = PLACES[(at * 5 + 3) % PLACES.length];
      return [
        `layers:${ARRANGEMENTS[at % ARRANGEMENTS.length]},breakpoints=1@5m|${place}@5m|${other}@${at % 2 ? '1h' : '5m'}`,
      ];
    });
    expectReplayed(application(form, 'system'), [
      ...layered,
      ['layers:breakpoints=system@1h|beforeMessage@5m'],
      ['stable-tools', 'fixed-cache-key'],
      ['stable-tools:keys=as-written', 'layers:order=3|2,late=1,breakpoints=1@1h|previous@5m|last@5m'],
      ['lifetime:ttl=1h'],
      ['lifetime:ttl=off'],
    ]);
  },
  60_000,
);

test.each(ALL_FORMS)('the code builds the replayed bodies from a first message: %s', (_, form) => {
  expectReplayed(application(form, 'message'), [
    ['layers:order=2|1,breakpoints=1@1h|last@5m'],
    ['layers:order=2|1,grows=1,breakpoints=2@5m'],
  ]);
});

test.each(['"""*/ ${x} `a` \\', 'class', 'Notes', '規則', 'coding: rot13\u2028x()'])(
  'a heading stays text: %s',
  (heading) => {
    expectReplayed(application(FORMS.chat, 'system', heading), [['layers:order=3|2,late=1,breakpoints=1@5m']]);
  },
);

test('a block that stands twice in the history gets one breakpoint', () => {
  const [template] = finish(templatesOf([trafficOf(logOf(application(FORMS.chat, 'system')))]));
  const step = forTemplates({ title: 'Mark', spec: 'layers:breakpoints=last@5m', appliedBy: 'library' }, [template]);
  const again = { role: 'user', content: [{ type: 'text', text: 'Go on' }] };
  const call = ['buildRequest', [{ messages: [again, { role: 'assistant', content: 'Yes' }, again] }]];
  const built = runCode('typescript', programOf({ steps: [step] }).typescript, [call]);
  expect(JSON.stringify(built).match(/cache_control/g)).toHaveLength(1);
});

test("the editor's recipe gives the same code without its log, and the steps by hand name their sections", () => {
  const traffic = trafficOf(logOf(application(FORMS.claude('claude-opus-4-8'), 'system')));
  const [template] = finish(templatesOf([traffic]));
  const logged = finish(loggedPromptsOf(traffic, [template.fingerprint]));
  const step = { title: 'Move', detail: 'Put section 1 last.', spec: 'layers:order=3|2,late=1', appliedBy: 'library' };
  const recipe = { steps: [forTemplates(step, [template])], templates: recipeTemplatesOf(logged) };
  expect(programOf(recipe).python).toContain('"role": "system"');
  const byHand = shippingOf(recipe, 'recipe.json', { logged }).find(({ id }) => id === 'edits');
  expect(byHand.code).toContain('Section 1 is "Current time".');
});

test('the Python takes whatever the SDK takes in place of a list, and leaves a path as it is', () => {
  const [template] = finish(templatesOf([trafficOf(logOf(application(FORMS.chat, 'system')))]));
  const step = forTemplates({ title: 'Mark', spec: 'layers:breakpoints=last@5m', appliedBy: 'library' }, [template]);
  const caller = `
def call():
    import collections, pathlib
    image = {"type": "image", "source": {"data": pathlib.Path("a.png")}}
    messages = collections.deque([{"role": "user", "content": (block for block in [image])}])
    [block] = build_request({"messages": messages})["messages"][0]["content"]
    return [block["source"]["data"].name, "cache_control" in block, "cache_control" in image]
`;
  expect(runCode('python', programOf({ steps: [step] }).python + caller, [['call', []]])).toEqual([
    ['a.png', true, false],
  ]);
});

test('a step that has no code form is named in a comment', () => {
  const [template] = finish(templatesOf([trafficOf(logOf(application(FORMS.chat, 'system')))]));
  const steps = [
    forTemplates({ title: 'Sort', spec: 'stable-tools', appliedBy: 'library' }, [template]),
    { title: 'Trim\nit', spec: 'token-window', appliedBy: 'library' },
  ];
  expect(programOf({ steps })).toMatchObject({
    python: expect.stringContaining('# Not done here: Trim it.'),
    left: [steps[1]],
  });
});
