// Types into a file through the built worker, as the editor does. A process of its own, so that the first analysis is cold.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from '../../scripts/import-source.mjs';
import { root } from '../../scripts/run.mjs';
import { timeMs } from './measure.mjs';

const { WorkerClient } = await importSource('src/extension/worker-client.ts');
const client = new WorkerClient(path.join(root, 'dist', 'worker.js'), { storageFolder: '' }, console.error);
const baseline = readFileSync(process.argv[2], 'utf8');
let checked;
async function check(text) {
  await client.sendText('u', text, baseline);
  checked = await client.call('check', { uri: 'u', name: 'a.json', config: {}, isEdited: true });
}

// Starting the thread is not analysis.
await client.call('close', { uri: 'u' });
const first = await timeMs(() => check(baseline));
const later = [];
for (let typed = 1; typed <= 31; typed++) {
  const text = baseline.replace('Ref ', `Ref ${'x'.repeat(typed)}`);
  later.push(await timeMs(() => check(text)));
}
if (checked.findings[0].rule !== 'edit-loses-cache') throw new Error('The edit was not found.');
console.log(JSON.stringify({ first, later, size: checked.status.text.split(' · ')[0] }));
client.dispose();
