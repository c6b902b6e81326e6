// Takes a screenshot of a file in the real editor, with the extension freshly built.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { Command, Option } from 'commander';
import { launchEditor } from '../test/support/launch.mjs';
import { buildVsix } from './vsix.mjs';

const program = new Command('npm run screenshot --')
  .argument('<file>', 'the file to open; the editor gets a copy')
  .argument('<png>', 'where to save the picture')
  .option('--command <titles...>', 'palette commands to run')
  .option('--click <texts...>', 'texts to click in the webview')
  .option('--line <number>', 'line to go to', Number)
  .option('--hover <text>', 'visible text to hover over')
  .addOption(new Option('--theme <theme>').choices(['dark', 'light', 'high-contrast']).default('dark'))
  .option('--width <pixels>', 'window width', Number, 1440)
  .option('--height <pixels>', 'window height', Number, 900)
  .option('--wait <ms>', 'pause after each step', Number, 2000)
  .option('--no-build', 'use the VSIX as it is')
  .parse();
const [file, png] = program.args;
const { command = [], click = [], line, hover, theme, width, height, wait, build } = program.opts();

const name = path.basename(file);
const files = { [name]: readFileSync(file) };
if (build) buildVsix();
const editor = await launchEditor({ files, theme, viewport: { width, height } });
const steps = [
  () => editor.openFile(name),
  ...(line ? [() => editor.goTo(line)] : []),
  ...command.map((title) => () => editor.runCommand(title)),
  ...click.map((text) => () => editor.webview().getByText(text).first().click()),
  ...(hover ? [() => editor.hover(hover)] : []),
];
try {
  for (const step of steps) {
    await step();
    await editor.page.waitForTimeout(wait);
  }
} finally {
  // A picture of a failed step shows why it failed.
  await editor.screenshot(png);
  await editor.close();
}
