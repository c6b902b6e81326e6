import { execFileSync } from 'node:child_process';

const DRIVER = `
import sys
warnings.simplefilter("error")
requests = json.load(sys.stdin)
given = json.dumps(requests)
print(json.dumps([apply_recipe(**request) for request in requests]))
assert json.dumps(requests) == given, "apply_recipe changed its arguments"
`;

/** The bodies that a generated module makes of these requests. A warning is an error. */
export function runPythonRecipe(code, requests) {
  const options = {
    input: JSON.stringify(requests),
    maxBuffer: 2 ** 29,
    env: { PATH: process.env.PATH, PYTHONUTF8: '1' },
  };
  return JSON.parse(execFileSync('python3', ['-c', code + DRIVER], options));
}

/** A string is short for one text block, and the Python function always writes the block. */
export function spelledOut({ system, messages, ...rest }) {
  const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
  return {
    ...rest,
    system: system ? blocksOf(system) : [],
    tools: rest.tools ?? [],
    messages: messages.map((message) => ({ ...message, content: blocksOf(message.content) })),
  };
}
