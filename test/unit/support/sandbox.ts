// A throwaway folder and home, the command line run in them, and a stand-in for the API on loopback.
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { inject, onTestFinished } from 'vitest';
import { createNodeHost } from '../../../src/node/host';
import { Workspace } from '../../../src/service/workspace';
import { wordCounter } from './requests';
import { removeFolder, temporaryFolder, writeFiles } from '../../support/profile.mjs';

/** The real disk, with a counter that makes every word one token. */
export const workspaceOf = () => new Workspace(createNodeHost(wordCounter));

export function sandbox(files: Record<string, unknown> = {}) {
  const root = temporaryFolder();
  const folder = path.join(root, 'work');
  const env = { PATH: process.env.PATH, SYSTEMROOT: process.env.SYSTEMROOT, HOME: root, USERPROFILE: root };
  const write = (more: Record<string, unknown>) =>
    writeFiles(
      folder,
      Object.fromEntries(
        Object.entries(more).map(([name, value]) => [
          name,
          typeof value === 'string' || value instanceof Uint8Array ? value : JSON.stringify(value, null, 2),
        ]),
      ),
    );
  write(files);
  onTestFinished(() => removeFolder(root));
  const run = (args: string, extraEnv = {}, stdin: string | Uint8Array = '') =>
    new Promise<{ status: number; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: folder, env: { ...env, ...extraEnv }, maxBuffer: 1e9 };
      const child = execFile(process.execPath, [inject('cli'), ...args.split(' ')], options, (error, stdout, stderr) =>
        resolve({ status: Number(error?.code ?? 0), stdout, stderr }),
      );
      // A command that does not read it closes the pipe.
      child.stdin!.on('error', () => undefined).end(stdin);
    });
  return {
    root,
    write,
    run,
    json: async (args: string, extraEnv = {}, stdin?: string | Uint8Array) =>
      JSON.parse((await run(`${args} --json`, extraEnv, stdin)).stdout),
    path: (name: string) => path.join(folder, name),
    read: (name: string) => readFileSync(path.join(folder, name), 'utf8'),
    git: (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
        cwd: folder,
        env,
        stdio: 'pipe',
      }),
  };
}

export const DUMMY_KEY = 'dummy-key-for-tests';

export const messageWith = (text: string, fields = {}) => ({
  id: 'msg_test',
  type: 'message',
  role: 'assistant',
  model: 'claude-sonnet-5',
  content: [{ type: 'text', text }],
  stop_reason: 'end_turn',
  usage: { input_tokens: 11, output_tokens: 2 },
  ...fields,
});

/** `answer` returns a JSON body, or nothing if it has dealt with the response itself. */
export async function loopbackApi(answer: (call, response) => unknown) {
  const calls: { url: string; headers; body }[] = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const call = { url: request.url!, headers: request.headers, body: text && JSON.parse(text), number: calls.length };
    calls.push(call);
    response.setHeader('content-type', 'application/json').setHeader('retry-after-ms', '1');
    const body = answer(call, response);
    if (body) response.end(JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const baseUrl = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  return { calls, baseUrl, env: { ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: baseUrl } };
}

export function failure(response, status: number, type = 'api_error', message = 'No.') {
  response.statusCode = status;
  return { type: 'error', error: { type, message } };
}
