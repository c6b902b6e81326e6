// `node test/bench/source-keystroke.mjs` after a build: types into 2,000 lines of source through the worker, as the editor does.
import path from 'node:path';
import { importSource } from '../../scripts/import-source.mjs';
import { root } from '../../scripts/run.mjs';
import { median, show } from './measure.mjs';

const { WorkerClient } = await importSource('src/extension/worker-client.ts');
const lines = (count, line) => Array.from({ length: count }, (_, n) => line(n)).join('\n');
const baseline = `import anthropic
RULES = """${lines(200, (n) => `Rule ${n}: check the order and the customer's history before you answer.`)}"""
${lines(300, (n) => `def step${n}(order, limit=${n}):\n    rows = [row for row in order.rows if row.size > limit]\n    if not rows:\n        return None\n    return {"id": order.id, "total": sum(row.price for row in rows)}\n`)}
def ask(question, order):
    system = [{"type": "text", "text": RULES, "cache_control": {"type": "ephemeral"}}]
    if step1(order):
        system.append({"type": "text", "text": f"Order: {step2(order)}"})
    return client.messages.create(model="claude-sonnet-5", system=system, messages=[{"role": "user", "content": question}])
`;

for (const [place, word, findingCount] of [
  ['a prompt', 'Rule 100', 1],
  ['code', 'def step150', 0],
]) {
  const client = new WorkerClient(path.join(root, 'dist', 'worker.js'), { storageFolder: '' }, console.error);
  /** Processor time, over all threads, so that other programs do not change it. */
  async function checkMs(text, expectedCount) {
    const start = process.cpuUsage();
    await client.sendText('u', text, baseline);
    const { findings } = await client.call('check', { uri: 'u', name: 'app.py', config: {}, isEdited: true });
    if (findings.length !== expectedCount) throw new Error(`Typing in ${place} gave ${findings.length} findings.`);
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000;
  }
  // Starting the thread is not analysis.
  await client.call('close', { uri: 'u' });
  const first = await checkMs(baseline, 0);
  const later = [];
  for (let typed = 1; typed <= 31; typed++)
    later.push(await checkMs(baseline.replace(word, word + 'x'.repeat(typed)), findingCount));
  console.log(
    `A keystroke in ${place}: ${show(median(later))}, ${(median(later) / first).toFixed(2)} of the first analysis (${show(first)})`,
  );
  client.dispose();
}
