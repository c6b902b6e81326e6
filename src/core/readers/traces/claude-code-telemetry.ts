// Claude Code names the attributes of its spans and events in its own way.
import { asNumber, asString, type Bill, nameIn } from '../../transcript';
import { billOf } from '../dialects/counts';
import type { Attributes } from './attributes';
import { CLAUDE_CODE } from '../logs/claude-code/client';
import { type SessionFacts } from './sessions';

/** Undefined for any other span or event. */
export function billOfClaudeCode(attributes: Attributes): Bill | undefined {
  if (!/^(claude_code\.)?(llm|api)_request$/.test(nameIn(attributes.get('span.type', 'event.name').value)))
    return undefined;
  const [input, output, read, written, written1h] = [
    'input',
    'output',
    'cache_read',
    'cache_creation',
    'cache_creation_1h',
  ].map((name) => attributes.count(`${name}_tokens`));
  const bill = billOf({ input, output, read, written, written1h }, 'uncached');
  return bill && attributes.get('speed').value === 'fast' ? { ...bill, isFast: true } : bill;
}

/** An event is written when its call ends. */
export function startOfEvent(attributes: Attributes, endMs: number | null): number | null {
  return endMs === null ? null : endMs - (attributes.count('duration_ms') ?? 0);
}

export function costOfEvent(attributes: Attributes): number | undefined {
  return asNumber(Number(attributes.get('cost_usd').value));
}

/** The sources of the conversation itself. Subagents of one kind share a source, so their calls cannot be told apart. */
const MAIN_SOURCE = /^(repl_main_thread|sdk)\b/;

/** What an event says of its place in a session. Undefined for any other event, and for versions that do not say. */
export function sessionFactsOf(attributes: Attributes): SessionFacts | undefined {
  const text = (name: string): string | undefined => asString(attributes.get(name).value);
  const [session, source] = [text('session.id'), text('query_source')];
  if (!session || !source || !billOfClaudeCode(attributes)) return undefined;
  return {
    client: CLAUDE_CODE,
    session,
    side: MAIN_SOURCE.test(source) ? undefined : source,
    isCompacting: source === 'compact',
    effort: text('effort'),
    missReason: text('cache_miss_cause'),
  };
}
