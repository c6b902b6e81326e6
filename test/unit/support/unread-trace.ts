/** A trace with usage and no messages. Each call writes its whole prompt, which grows, and reads nothing. */
export function unreadTrace(calls: number): string {
  const spans = Array.from({ length: calls }, (_, nth) => ({
    traceId: 't',
    spanId: `s${nth}`,
    startTimeUnixNano: `${1_790_000_000 + nth * 20}000000000`,
    attributes: Object.entries({
      'gen_ai.request.model': 'claude-sonnet-4-6',
      'gen_ai.usage.input_tokens': 40_003 + nth * 200,
      'gen_ai.usage.output_tokens': 50,
      'gen_ai.usage.cache_creation.input_tokens': 40_000 + nth * 200,
      'gen_ai.usage.cache_read.input_tokens': 0,
    }).map(([key, value]) => ({ key, value: { stringValue: String(value) } })),
  }));
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
}
