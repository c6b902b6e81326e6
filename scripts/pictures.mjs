// Takes the pictures in media/screenshots again, from the bundled samples. `--no-build` uses the VSIX as it is.
import path from 'node:path';
import { launchEditor } from '../test/support/launch.mjs';
import { sample } from '../test/support/profile.mjs';
import { root } from './run.mjs';
import { buildVsix } from './vsix.mjs';

const SAMPLES = ['agent-loop.jsonl', 'support-chat.json'];

if (!process.argv.includes('--no-build')) buildVsix();
const editor = await launchEditor({
  files: Object.fromEntries(SAMPLES.map((name) => [name, sample(name)])),
  settings: { 'editor.wordWrap': 'on', 'editor.minimap.enabled': false, 'breadcrumbs.enabled': false },
  viewport: { width: 1280, height: 820 },
});
const view = () => editor.webview();

async function open(name, command) {
  await editor.openFile(name);
  await editor.runCommand(`Prefix Lens: ${command}`);
}

async function take(name, text) {
  await view().getByText(text).locator('visible=true').first().waitFor();
  await view().locator('progress:visible').first().waitFor({ state: 'hidden' });
  await editor.page.mouse.move(0, 0);
  await editor.page.waitForTimeout(1500);
  await editor.screenshot(path.join(root, 'media', 'screenshots', `${name}.png`));
  await editor.runCommand('View: Close All Editor Groups');
}

try {
  await editor.openFile(SAMPLES[0]);
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await open('agent-loop.jsonl', 'Open Transcript at Full Width');
  await take('overview', 'Ship this');
  await open('support-chat.json', 'Open Transcript at Full Width');
  await view().getByRole('tab', { name: 'Compare' }).click();
  await take('compare', 'Facts kept');
  await open('support-chat.json', 'Preview Trims');
  await view().getByRole('button', { name: 'Preview the trim' }).first().click();
  await take('preview', 'messages dropped');
} finally {
  await editor.close();
}
