import { type Command, InvalidArgumentError, Option } from 'commander';
import { CACHING_MODES, type CachingMode, type CounterMethod, parseCount, type Scenario, type Ttl } from '../core';
import { loadCounter } from '../node/counter';
import { createNodeHost } from '../node/host';
import { createReportAids } from '../node/report-aids';
import { Workspace } from '../service/workspace';
import { printError } from './output';

export interface CommonOptions {
  readonly json?: true;
  readonly model?: string;
  readonly caching: CachingMode;
  readonly ttl?: string;
  readonly counter?: CounterMethod;
  readonly config?: string;
}

/** The core calls every vendor's shorter lifetime '5m' and its longer one '1h'. OpenAI's are 30m and 12h. */
const TTLS: Readonly<Record<string, Ttl>> = { '5m': '5m', '1h': '1h', '30m': '5m', '12h': '1h' };

/** Common flags that a command has no use for. Released programs may give them, so they are still accepted. */
interface IdleFlags {
  readonly names: readonly (keyof CommonOptions)[];
  readonly reason: string;
}

export const CHOOSES_BREAKPOINTS: IdleFlags = {
  names: ['caching', 'ttl'],
  reason: 'it chooses the breakpoints itself',
};

export function withCommonOptions(command: Command, idle?: IdleFlags): Command {
  command
    .option('--json', 'print one JSON document')
    .option('--config <file>', 'use this configuration, not the nearest one above each file')
    .option('--model <id>', 'count and price as if sent to this model')
    .addOption(
      new Option('--caching <mode>', 'simulate with the breakpoints in these places')
        .choices(CACHING_MODES)
        .default('as-written'),
    )
    .addOption(
      new Option('--ttl <lifetime>', 'simulate with this cache lifetime; on OpenAI, 30m or 12h').choices(
        Object.keys(TTLS),
      ),
    )
    .addOption(new Option('--counter <method>', 'force a token counter').choices(['vocabulary', 'estimate']));
  return idle ? withIdleFlags(command, idle) : command;
}

function withIdleFlags(command: Command, { names, reason }: IdleFlags): Command {
  for (const option of command.options) if (names.some((name) => name === option.name())) option.hideHelp();
  return command.hook('preAction', () => {
    const given = names.filter((name) => command.getOptionValueSource(name) === 'cli');
    for (const name of given) printError(`--${name} has no effect on ${command.name()}, since ${reason}.`);
  });
}

export function workspaceOf({ config, counter }: CommonOptions): Workspace {
  return new Workspace(createNodeHost(loadCounter(counter), undefined, createReportAids(counter)), config);
}

export function scenarioOf({ model, caching, ttl }: CommonOptions): Scenario {
  return { model, caching: { mode: caching, ttl: TTLS[ttl ?? ''] } };
}

export function allowEmptyOption(): Option {
  return new Option('--allow-empty', 'succeed even if there is no file to read');
}

export function amount(value: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(value)) throw new InvalidArgumentError('It must be a number, such as 0.9.');
  return Number(value);
}

export function collect(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}

export function tokenCount(value: string): number {
  const tokens = parseCount(value);
  if (tokens === undefined) throw new InvalidArgumentError('It must be a number of tokens, such as 8000 or 100k.');
  return tokens;
}
