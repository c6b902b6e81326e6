import { constants } from 'node:os';
import { randomUUID } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { countOf } from '../../core';
import { recipeMiddleware } from '../../library/recipe';
import { LogWriter } from '../../node/log-writer';
import { checkIsWritable, checkTakesLog } from '../../node/proxy/check-log';
import { type ProxyListener, startProxy } from '../../node/proxy/proxy';
import type { Rewriter } from '../../node/proxy/rewrite';
import { type Ending, runCommand } from '../../node/proxy/run-command';
import { parseUpstream, upstreamIn } from '../../node/proxy/upstream';
import { inPlainWords } from '../../node/system-error';
import { messageOf } from '../../service/errors';
import { LiveTraffic } from '../../service/live-traffic';
import { logRecordOf } from '../../service/record';
import { collect, workspaceOf } from '../options';
import { printError } from '../output';
import { adviceOnNoCalls } from '../../node/proxy/nothing-recorded';

interface RecordOptions {
  readonly out: string;
  readonly recipe?: string;
  readonly upstream?: string;
  readonly env?: readonly string[];
  readonly port?: number;
  readonly shell?: true;
  readonly quiet?: true;
}

interface Tally {
  calls: number;
  isAnalysing: boolean;
}

const BASE_URL_VARIABLE = 'ANTHROPIC_BASE_URL';
/** Analysing a call waits this long, so that an agent's next call, which often follows at once, is not held up. */
const HEAD_START_MS = 50;
/** Once the queue is this full, calls are no longer analysed, which takes far longer than writing them. */
const MOST_BACKLOG = 0.25;
/** Exit statuses as a shell gives them. */
const [CANNOT_RUN, NOT_FOUND, SIGNALLED] = [126, 127, 128];

export const recordCommand = new Command('record')
  .description("run a program and record its model calls, printing each one's cache use")
  .usage('--out <file> [options] -- <command...>')
  .argument('<command...>', 'the program and its arguments')
  .requiredOption('--out <file>', 'the request log to append to')
  .option('--recipe <file>', 'apply a recipe to each call, and log what is really sent')
  .option('--upstream <url>', "where the calls go (default: the variable's value, or else its vendor's address)")
  .option(
    '--env <name>',
    `the variable from which the program takes its base URL, if not ${BASE_URL_VARIABLE}: OPENAI_BASE_URL, GOOGLE_GEMINI_BASE_URL or any other`,
    collect,
  )
  .option('--port <number>', 'listen on this port, for a program that takes its base URL from a file', parsePort)
  .option('--shell', 'run the command as a line of the system shell')
  .option('--quiet', 'print nothing while the program runs')
  .showHelpAfterError('Put -- before the program, as in: prefix-lens record --out log.jsonl -- python -u agent.py')
  .action(async (command: string[], options: RecordOptions) => {
    const { out, env: variables = [BASE_URL_VARIABLE], quiet, shell } = options;
    const upstream = parseUpstream(options.upstream ?? upstreamIn(variables, process.env));
    const rewriter = options.recipe === undefined ? undefined : rewriterOf(options.recipe);
    const traffic = new LiveTraffic(await workspaceOf({ caching: 'as-written' }).engineFor(out));
    let isWhole = true;
    const warn = (error: unknown): void => {
      if (isWhole) say(`could not record to ${out}: ${messageOf(inPlainWords(error))} The calls still go through.`);
      isWhole = false;
    };
    await checkTakesLog(out);
    await checkIsWritable(out).catch(warn);
    const holdsCalls = ((await stat(out).catch(() => undefined))?.size ?? 0) > 0;
    const writer = new LogWriter(out, warn);
    const failures = { count: 0, lastStatus: 0 };
    const tally: Tally = { calls: 0, isAnalysing: true };
    const tell = quiet ? () => undefined : say;
    const proxy = await startProxy(
      upstream,
      {
        onCall: callListenerOf(writer, traffic, tally, tell),
        onFailure(status) {
          failures.count++;
          failures.lastStatus = status;
          tell(`a call failed with status ${status}, and was not recorded.`);
        },
      },
      rewriter,
      options.port,
    );
    // Nobody may be reading what we print, and that must not end the program's calls.
    process.stderr.on('error', () => undefined);
    if (isWhole)
      tell(`recording calls to ${upstream.origin} in ${out}${holdsCalls ? ', after those that it holds already' : ''}`);
    let hasRun = true;
    const ending = await runCommand(command, { env: environmentFor(variables, proxy.baseUrl), shell }).catch(
      (error: NodeJS.ErrnoException): Ending => {
        hasRun = false;
        say(`could not run ${command[0]}: ${whyNotRun(command, error)}`);
        return { status: error.code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN };
      },
    );
    await proxy.close();
    await writer.flush();
    const total = tally.isAnalysing ? traffic.totalText() : countOf(tally.calls, 'request');
    if (writer.dropped > 0)
      say(`${total ? `${total}. ` : ''}The log is not whole: it lacks ${countOf(writer.dropped, 'call')}.`);
    else if (total) say(`${total}. To see what would cost less: prefix-lens recommend ${out}`);
    else if (failures.count > 0)
      say(
        `no call was recorded: ${countOf(failures.count, 'call')} failed, the last with status ${failures.lastStatus}.`,
      );
    else if (isWhole && hasRun) say(`no call was recorded. ${adviceOnNoCalls(command, variables)}`);
    process.exitCode = 'status' in ending ? ending.status : SIGNALLED + constants.signals[ending.signal];
    // A shell stops its script only if the program itself died of the Ctrl-C.
    if ('signal' in ending && ending.signal === 'SIGINT') process.kill(process.pid, ending.signal);
  });

function parsePort(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 1 to 65535.');
}

function say(text: string): void {
  printError(`prefix-lens: ${text}`);
}

/** Each trouble is told once, even with --quiet, since the trial would otherwise seem to be of the recipe. */
function rewriterOf(recipeFile: string): Rewriter {
  const told = new Set<string>();
  return recipeMiddleware(recipeFile, {
    onError(error) {
      const text = messageOf(error);
      if (!told.has(text)) say(`the recipe was not applied in full: ${text}`);
      told.add(text);
    },
  });
}

function whyNotRun([program = '']: readonly string[], error: NodeJS.ErrnoException): string {
  if (error.code !== 'ENOENT') return messageOf(inPlainWords(error));
  return `there is no such program.${/[ =]/.test(program) ? ' To run a line of the shell, add --shell.' : ''}`;
}

function environmentFor(variables: readonly string[], baseUrl: string): NodeJS.ProcessEnv {
  // The editor sets this to run us, and it would turn any Electron program into plain Node.js.
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  // A client that is set to use a company's proxy must reach us directly.
  const direct = [env.no_proxy ?? env.NO_PROXY, new URL(baseUrl).hostname].filter(Boolean).join(',');
  const usesProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name)) && !direct.startsWith('*,');
  return {
    ...env,
    ...(usesProxy && { NO_PROXY: direct, no_proxy: direct }),
    ...Object.fromEntries(variables.map((name) => [name, baseUrl])),
  };
}

function callListenerOf(
  writer: LogWriter,
  traffic: LiveTraffic,
  tally: Tally,
  tell: (text: string) => void,
): ProxyListener['onCall'] {
  const recordingId = randomUUID().slice(0, 8);
  return (read, heldBytes) => {
    tally.calls++;
    const due = setTimeout(HEAD_START_MS);
    writer.append(async () => {
      await due;
      const call = logRecordOf(await read());
      const record = call && { ...call, recordingId };
      if (tally.isAnalysing && writer.backlog > MOST_BACKLOG) {
        tally.isAnalysing = false;
        tell('calls come faster than they can be analysed, so from here on they are only recorded.');
      }
      if (!record || !tally.isAnalysing) return record;
      try {
        const { summary, problems } = traffic.add(record);
        for (const line of [summary, ...problems.map((text) => `  ${text}`)]) tell(line);
      } catch (error) {
        tell(`a call was recorded, but could not be analysed: ${messageOf(error)}`);
      }
      return record;
    }, heldBytes);
  };
}
