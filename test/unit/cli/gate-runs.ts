// The runs that the gate's verdicts are tested on.
import { prose, run, tenantLast, text, WORDS } from '../support/test-run';

/** One call for each ticket, with the rules in the first message unless `isSystem`. */
export function classifier({ ttl = '1h', tickets = 6, isSystem = false } = {}) {
  const rules = text(prose('labels', 200), ttl);
  return Array.from({ length: tickets }, (_, at) => {
    const content = [...(isSystem ? [] : [rules]), text(`\n\n${prose(`ticket ${at}`, 3)}`)];
    const request = {
      model: 'claude-sonnet-5',
      max_tokens: 9,
      ...(isSystem && { system: [rules] }),
      messages: [{ role: 'user', content }],
    };
    return `${JSON.stringify({ request })}\n`;
  }).join('');
}
/** A note after the last breakpoint, which the history does not keep. */
export const timeLast = (log: string) =>
  log.replace(/\]\}\]\}\}$/gm, (end, at) => `,${JSON.stringify(text(`Time: ${at}`))}${end}`);
/** Each test has its own customer, so the system prompts vary as much with one tenant as with several. */
export const tenantsOf = (count: number, rules = 200) =>
  run({ rules, blocks: (system, at) => [...tenantLast(count)(system, at), `Customer: ${WORDS[at]}`] });
export const largeTenant = (rules = 200) => run({ rules, blocks: (system) => [system, prose('large tenant', 160)] });
/** Each tenant's text stands between the rules, in their block. */
export const inline = (count: number, size = 40, closing = 20) =>
  run({
    edit: (system, _, at) => `${system}\n\n${prose(`tenant ${at % count}`, size)}\n\n${prose('closing', closing)}`,
  });
export const shops = (count: number) =>
  run({ edit: (system, _, at) => `You work for ${WORDS[at % count]} shop.\n${system}` });
export const reworded = (log: string) => log.replaceAll(prose('rules', 1), 'Be brief. Be kind.');
export const oneLine = (log: string) => log.replaceAll('\\n', ' ');
export const manyTenants = (isMarked: boolean) =>
  run({
    tests: Array(120).fill(1),
    historyTtl: '',
    blocks: (system, at) => [system, prose(`tenant ${at % 60}`, 40) + (isMarked ? '' : `\nTicket ${at}`)],
  });
/** Chats of two turns, each about a document that has a breakpoint of its own before the first question. */
export const shortChats = (historyTtl: string) =>
  run({ tests: [2, 2, 2, 2], historyTtl }).replace(
    /"messages":\[\{"role":"user","content":\[(?=\{"type":"text","text":"([^"]+))/g,
    (start, question) => `${start}${JSON.stringify(text(prose(question, 60), '5m'))},`,
  );
/** Each test has a tenant with a long text, and a customer of its own. */
export const busyTenants = (tests: number, rules: number) =>
  run({
    rules,
    tests: Array(tests).fill(2),
    blocks: (system, at) => [system, prose(`tenant ${at % 2}`, 100), prose(`customer ${at}`, 5)],
  });
/** The tools come in one of two orders, and no conversation opens with an order that none before it had. */
export const tools = (isSteady: boolean) => {
  const listed = ['find', 'refund'].map((name) => ({
    name,
    description: prose(name, 20),
    input_schema: { type: 'object' },
  }));
  const lines = run().trim().split('\n');
  return lines
    .map((line, at) => {
      const record = JSON.parse(line);
      record.request.tools = !isSteady && at % 3 === 1 ? listed.toReversed() : listed;
      return `${JSON.stringify(record)}\n`;
    })
    .join('');
};
export const otherTenants = (rules: number) =>
  run({ rules, blocks: (system, at) => [system, prose(`tenant ${at % 2}`, 200)] });
export const manyLeases = { count: 100, questions: 2, takesTurns: true };
export const long = [24, 24, 24, 24];
export const sizedTenants = (sizes: number[], rules = 200) =>
  run({ rules, blocks: (system, at) => [system, prose(`tenant ${at % sizes.length}`, sizes[at % sizes.length])] });
/** The rules, a tenant's text and a user's in one block. */
export const oneBlock = (own: number[], rules = 200) =>
  run({
    rules,
    tests: Array(8).fill(2),
    edit: (system, _, at) =>
      `# Rules\n${system}\n\n# Shop\n${prose(`tenant ${own[at % own.length]}`, 40)}\n\n# User\n${prose(`user ${at}`, 3)}`,
  });
export const markedATurnLate = run({ historyTtl: '' })
  .trim()
  .split('\n')
  .map((line) => {
    const record = JSON.parse(line);
    const block = record.request.messages.at(-3)?.content[0];
    if (block) block.cache_control = { type: 'ephemeral' };
    return `${JSON.stringify(record)}\n`;
  })
  .join('');
export const oneUnmarked = [
  ...run({ tests: long }).split('\n').slice(0, 72),
  ...run({ tests: long, historyTtl: '' }).split('\n').slice(72),
].join('\n');
/** Two prompts that open with one policy. The second has `rules` sentences of its own. */
export const twoPrompts = (rules: number, tests = 8) =>
  run({
    tests: Array(tests).fill(2),
    edit: (policy, _, at) => `${policy}\n\n${at % 2 ? prose('audit', rules) : prose('support', 150)}`,
  });
/** Both prompts serve each of these tenants, whose texts differ in size. */
export const crossed = (tenantsByTest: number[], rules = 150) =>
  run({
    tests: tenantsByTest.map(() => 2),
    blocks: (policy, at) => [
      policy,
      at % 2 ? prose('audit', rules) : prose('support', 250),
      prose(`tenant ${tenantsByTest[at]}`, 60 * (1 + tenantsByTest[at])),
    ],
  });
export const MIXED = [0, 0, 1, 1, 2, 2, 0, 1, 2, 0, 1, 2];
export const onTwoModels = (borrowed: number) =>
  run() +
  run({ topic: 'audit', rules: 60, model: 'claude-opus-4-7', edit: (own) => `${own}\n${prose('rules', borrowed)}` });
export const small = { rules: 100, model: 'claude-haiku-4-5' };
export const second = { topic: 'sorting', rules: 90, tests: [1, 1, 1] };
