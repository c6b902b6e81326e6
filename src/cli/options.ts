import { type Command, InvalidArgumentError, Option } from 'commander';
import {
  CACHING_MODES,
  type CachingMode,
  type CounterMethod,
  createEngine,
  type Engine,
  type Scenario,
  type Ttl,
} from '../core';
import { loadCounter } from '../node/counter';

export interface CommonOptions {
  readonly json?: true;
  readonly model?: string;
  readonly caching: CachingMode;
  readonly ttl?: Ttl;
  readonly counter?: CounterMethod;
}

export function withCommonOptions(command: Command): Command {
  return command
    .option('--json', 'print one JSON document')
    .option('--model <id>', 'count and price as if sent to this model')
    .addOption(new Option('--caching <mode>', 'where the breakpoints go').choices(CACHING_MODES).default('as-written'))
    .addOption(new Option('--ttl <lifetime>', 'the lifetime of the breakpoints').choices(['5m', '1h']))
    .addOption(new Option('--counter <method>', 'force a token counter').choices(['vocabulary', 'estimate']));
}

export function engineOf({ counter }: CommonOptions): Engine {
  return createEngine(loadCounter(counter));
}

export function scenarioOf({ model, caching, ttl }: CommonOptions): Scenario {
  return { model, caching: { mode: caching, ttl } };
}

export function wholeNumber(value: string): number {
  if (!/^\d+$/.test(value)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(value);
}
