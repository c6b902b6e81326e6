import { spawn } from 'node:child_process';
import { isatty } from 'node:tty';

export type Ending = { readonly status: number } | { readonly signal: NodeJS.Signals };

const PASSED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a program on our own terminal, and outlives any signal that is meant for it. Throws if it cannot be started. */
export function runCommand(
  [program = '', ...args]: readonly string[],
  options: { readonly env: NodeJS.ProcessEnv; readonly shell?: boolean },
): Promise<Ending> {
  const child = options.shell
    ? spawn([program, ...args].join(' '), { ...options, stdio: 'inherit' })
    : spawn(program, args, { ...options, stdio: 'inherit' });
  const pass = (signal: NodeJS.Signals): void => {
    // A terminal sends Ctrl-C to the program as well, and many take a second one as an order to quit at once.
    if (signal !== 'SIGINT' || ![0, 1, 2].some((descriptor) => isatty(descriptor))) child.kill(signal);
  };
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  return new Promise<Ending>((resolve, reject) => {
    child.on('error', reject).on('exit', (status, signal) => resolve(signal ? { signal } : { status: status ?? 1 }));
  }).finally(() => PASSED_SIGNALS.forEach((signal) => process.off(signal, pass)));
}
