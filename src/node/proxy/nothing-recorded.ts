import { VENDOR_APIS } from './upstream';

/** By the name of its program: what to set for an agent that does not follow the variable by itself. */
const SETTINGS = new Map([
  [
    'codex',
    `Codex ignores OPENAI_BASE_URL, so pass it on as a setting: --env OPENAI_BASE_URL -- sh -c 'codex -c openai_base_url="$OPENAI_BASE_URL"'`,
  ],
  [
    'opencode',
    'In opencode.json, set provider.anthropic.options.baseURL to "{env:ANTHROPIC_BASE_URL}", or the like for your provider.',
  ],
  [
    'pi',
    `pi takes its address from ~/.pi/agent/models.json. Add --port 8788, and there set your provider's baseUrl to http://127.0.0.1:8788 while you record.`,
  ],
]);

/** What to try when a program made no call through the proxy. */
export function adviceOnNoCalls(command: readonly string[], variables: readonly string[]): string {
  const programs = command
    .flatMap((part) => part.split(/\s+/))
    .map((word) => word.replace(/^.*[\\/]|\.(exe|cmd)$/g, ''));
  const others = VENDOR_APIS.filter(({ variable }) => !variables.includes(variable));
  return (
    programs.map((program) => SETTINGS.get(program)).find(Boolean) ??
    [
      `The program must take its base URL from ${variables.join(' or ')}.`,
      ...others.map(({ name, variable }) => `For ${name}, use --env ${variable}.`),
    ].join(' ')
  );
}
