import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';

const editor = useEditor({ trusted: false });

test('the VSIX opens its bundled sample in a fresh profile and an untrusted workspace', async () => {
  await expect.poll(() => editor().statusBarText()).toContain('Restricted Mode');
  await editor().runCommand('Prefix Lens: Open Sample');
  await expect.poll(() => editor().visibleText()).toContain('"model": "claude-sonnet-5"');
});
