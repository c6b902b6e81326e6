// What the commands that call the API share.
import { Option } from 'commander';
import { DEFAULT_BASE_URL } from '../service/base-url';
import type { OnlineQuestion } from '../service/online';
import { withProgress } from './output';

export function yesOption(): Option {
  return new Option('--yes', 'send it; without this, only say what would be sent');
}

export function namedBaseUrl(): string {
  return process.env.ANTHROPIC_BASE_URL || DEFAULT_BASE_URL;
}

/** Ctrl+C ends it with a message that says what is kept. */
export async function send(question: OnlineQuestion<unknown>): Promise<void> {
  const apiKey = process.env.ANTHROPIC_API_KEY;
  if (!apiKey) throw new Error('Set ANTHROPIC_API_KEY.');
  const cancelling = new AbortController();
  process.once('SIGINT', () => cancelling.abort());
  await withProgress((watch) =>
    question.send({ apiKey, baseUrl: namedBaseUrl() }, { ...watch, signal: cancelling.signal }),
  );
}
