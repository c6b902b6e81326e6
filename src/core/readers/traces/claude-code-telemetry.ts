// Claude Code names the attributes of its spans and events in its own way.
import { asNumber, type Bill, nameIn } from '../../transcript';
import { billOf } from '../dialects/counts';
import type { Attributes } from './attributes';

/** Undefined for any other span or event. */
export function billOfClaudeCode(attributes: Attributes): Bill | undefined {
  if (!/^(claude_code\.)?(llm|api)_request$/.test(nameIn(attributes.get('span.type', 'event.name').value)))
    return undefined;
  const [input, output, read, written] = ['input', 'output', 'cache_read', 'cache_creation'].map((name) =>
    attributes.count(`${name}_tokens`),
  );
  const bill = billOf({ input, output, read, written }, 'uncached');
  return bill && attributes.get('speed').value === 'fast' ? { ...bill, isFast: true } : bill;
}

/** An event is written when its call ends. */
export function startOfEvent(attributes: Attributes, endMs: number | null): number | null {
  return endMs === null ? null : endMs - (attributes.count('duration_ms') ?? 0);
}

export function costOfEvent(attributes: Attributes): number | undefined {
  return asNumber(Number(attributes.get('cost_usd').value));
}
