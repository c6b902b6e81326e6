const OPENINGS = ['Where is my parcel?', 'I want a refund', 'Cancel my plan'];

/** Three customers' chats, of which the longest ends first. Each line is too long to draw. The last request has another plan. */
export function interleavedChats(): string {
  const histories = OPENINGS.map((content) => [{ role: 'user', content }]);
  const rules = Array.from({ length: 500 }, (_, rule) => `Rule ${rule}: be kind and exact.`).join(' ');
  return [0, 1, 0, 1, 0, 2, 2]
    .map((customer, index) => {
      const text = `${rules} The shop is on the ${index === 6 ? 'premium' : 'basic'} plan.`;
      const system = [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
      const request = { model: 'claude-sonnet-5', max_tokens: 100, system, messages: [...histories[customer]] };
      histories[customer].push({ role: 'assistant', content: `Reply ${index}` }, { role: 'user', content: 'And?' });
      return `${JSON.stringify({ timestamp: `2026-12-01T09:00:0${index}Z`, request })}\n`;
    })
    .join('');
}
