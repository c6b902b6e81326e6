// Takes the pictures in media/screenshots again, from the bundled samples. `--no-build` uses the VSIX as it is.
import path from 'node:path';
import { launchEditor } from '../test/support/launch.mjs';
import { sample } from '../test/support/profile.mjs';
import { root } from './run.mjs';
import { buildVsix } from './vsix.mjs';

const SAMPLES = ['request-with-breakpoints.json', 'support-chat.json'];
const VIEWPORT = { width: 1280, height: 820 };
const EDITED = "This week's notes";

if (!process.argv.includes('--no-build')) buildVsix();
const editor = await launchEditor({
  files: Object.fromEntries(SAMPLES.map((name) => [name, sample(name)])),
  settings: { 'editor.wordWrap': 'on', 'editor.minimap.enabled': false, 'breadcrumbs.enabled': false },
  viewport: VIEWPORT,
});
const view = () => editor.webview();

async function save(name) {
  await editor.page.waitForTimeout(1500);
  await editor.screenshot(path.join(root, 'media', 'screenshots', `${name}.png`));
}

async function take(name, text) {
  await view().getByText(text).locator('visible=true').first().waitFor();
  await view().locator('progress:visible').first().waitFor({ state: 'hidden' });
  await editor.page.mouse.move(0, 0);
  await save(name);
}

try {
  await editor.openFile('support-chat.json');
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  // Past the long system prompt, to the turns that the window drops.
  await editor.goTo(60);
  await editor.runCommand('Prefix Lens: Preview Trims');
  await view().getByRole('button', { name: 'Preview the trim' }).first().click();
  await take('preview', 'messages dropped');

  await editor.page.getByRole('tab', { name: /^Preview / }).click({ button: 'middle' });
  await editor.runCommand('Prefix Lens: Open Transcript at Full Width');
  await view().getByRole('tab', { name: 'Compare' }).click();
  await take('compare', 'Facts kept');

  await editor.runCommand('View: Close All Editor Groups');
  await editor.runCommand('Prefix Lens: Open Sample');
  await editor.pick('Support day');
  await take('overview', 'Ship this');
  await view().getByRole('tab', { name: 'Layers' }).click();
  await editor.page.setViewportSize({ ...VIEWPORT, height: 950 });
  await take('layers', 'As it could be sent');
  await editor.page.setViewportSize(VIEWPORT);

  await editor.runCommand('View: Close All Editor Groups');
  await editor.openFile('request-with-breakpoints.json');
  await editor.runCommand('Prefix Lens: Preview Trims');
  await view().getByRole('tab', { name: 'Request' }).click();
  await editor.runCommand('View: Focus First Editor Group');
  const lines = sample('request-with-breakpoints.json').split('\n');
  const line = lines.findIndex((text) => text.includes(EDITED));
  await editor.goTo(line + 1, lines[line].indexOf(EDITED) + EDITED.length + 1);
  await editor.type(' for Friday');
  await view().getByText('for Friday" was added').waitFor();
  await editor.hover('cache_control');
  await save('edit');
} finally {
  await editor.close();
}
