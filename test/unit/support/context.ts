import { assistant, body, call, marker, result, tool, user, words } from './requests';

/** One body with unused tools, a file that is read twice, and one output that comes twice. */
export function wastefulAgent() {
  const exchange = (id, name, input, output) => [assistant(call(id, input, name)), user(result(id, output))];
  const tools = [
    tool('Read'),
    tool('Bash'),
    tool('Write', words(300)),
    tool('mcp__tracker__list', words(900)),
    tool('mcp__tracker__close', words(600)),
  ];
  const messages = [
    user('Fix the cart'),
    ...exchange('r1', 'Read', { file_path: 'a.ts' }, words(4000, 'old')),
    ...exchange('t1', 'Bash', { command: 'npm test' }, words(500, 'fail')),
    ...exchange('r2', 'Read', { file_path: 'a.ts' }, words(1000, 'new')),
    ...exchange('t2', 'Bash', { command: 'npm test' }, words(500, 'fail')),
  ];
  return body({ cache_control: marker(), tools, system: words(1500), messages });
}
