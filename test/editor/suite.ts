// The extension-host suite. Each entry of `cases` runs inside the editor, with the real `vscode` module.
import { activation } from './activation';
import { analysis } from './analysis';
import { baseline } from './baseline';
import { fixes } from './fixes';
import { prompts } from './prompts';
import { source } from './source';
import { tools } from './tools';

const cases: Record<string, () => Promise<void>> = {
  ...activation,
  ...analysis,
  ...baseline,
  ...fixes,
  ...prompts,
  ...source,
  ...tools,
};

export async function run(): Promise<void> {
  const failures: string[] = [];
  for (const [name, check] of Object.entries(cases)) {
    try {
      await check();
      console.log(`passed: ${name}`);
    } catch (error) {
      console.log(`FAILED: ${name}\n${error instanceof Error ? error.stack : String(error)}`);
      failures.push(name);
    }
  }
  if (failures.length > 0) throw new Error(`Failed: ${failures.join('; ')}`);
}
