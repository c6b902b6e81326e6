import { execFileSync } from 'node:child_process';
import { runInThisContext } from 'node:vm';
import { transformSync } from 'esbuild';

const DRIVER = `
import json, sys
calls = json.load(sys.stdin)
given = json.dumps(calls)
print(json.dumps([globals()[name](*parameters) for name, parameters in calls]))
assert json.dumps(calls) == given, "a function changed its arguments"
`;

/** What a generated module returns for each of `calls`: a function's name and its arguments. */
export function runCode(language, code, calls) {
  const input = JSON.stringify(calls);
  if (language === 'python') {
    const options = { input, maxBuffer: 2 ** 29, env: { PATH: process.env.PATH, PYTHONUTF8: '1' } };
    return JSON.parse(execFileSync('python3', ['-W', 'error', '-c', code + DRIVER], options));
  }
  const built = runInThisContext(
    `(() => {${transformSync(code, { loader: 'ts', format: 'iife', globalName: 'built' }).code}; return built})()`,
  );
  const bodies = calls.map(([name, parameters]) => built[name](...parameters));
  if (JSON.stringify(calls) !== input) throw new Error('A function changed its arguments.');
  return JSON.parse(JSON.stringify(bodies));
}

/** The call that an application would make in place of sending `body`, whose sections stand at `match`. */
export function callOf(language, { name, sections }, body, { match, print }) {
  if (sections.length === 0) return [name[language], [body]];
  const textOf = ({ block, startIndex, endIndex }) => block.data.text.slice(startIndex, endIndex);
  const valueOf = (spans) =>
    spans.every(({ block }) => block.type === 'text')
      ? spans.map(textOf).join('\n\n')
      : spans.map((span) => (span.block.type === 'text' ? { type: 'text', text: textOf(span) } : span.block.data));
  const [rest, field] = [{ ...body }, 'input' in body ? 'input' : 'messages'];
  const messages = typeof body[field] === 'string' ? [{ role: 'user', content: body[field] }] : [...body[field]];
  const start = messages.findIndex(({ role }) => role !== 'system' && role !== 'developer');
  if (print.sections.some(({ place }) => place === 'message')) messages.splice(start, 1);
  if (print.sections.some(({ place }) => place === 'system')) {
    messages.splice(0, start);
    delete rest.system;
    delete rest.instructions;
  }
  const values = Object.fromEntries(sections.map((key, at) => [key[language], valueOf(match[at])]));
  return [name[language], [values, { ...rest, [field]: messages }]];
}

/** One spelling of what an API takes in two: a string is one text block, and OpenAI's defaults are written out. */
export function spelledOut(body) {
  const type = 'input' in body ? 'input_text' : 'text';
  const { mode = 'implicit', ttl = '30m' } = body.prompt_cache_options ?? {};
  const blocksOf = (content) =>
    (typeof content === 'string' ? [{ type, text: content }] : content)?.map((block) =>
      block.prompt_cache_breakpoint
        ? { ...block, prompt_cache_breakpoint: { ttl, ...block.prompt_cache_breakpoint } }
        : block,
    );
  const { input, messages, system, ...rest } = body;
  const items = typeof input === 'string' ? [{ role: 'user', content: input }] : (input ?? messages);
  return {
    ...rest,
    prompt_cache_options: mode === 'implicit' ? ttl : mode,
    system: blocksOf(system),
    messages: items.map((item) => ({ ...item, content: blocksOf(item.content), output: blocksOf(item.output) })),
  };
}
