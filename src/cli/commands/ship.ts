import { Command, Option } from 'commander';
import { nodeFiles } from '../../node/files';
import { loadRecipe } from '../../service/files/replay-inputs';
import { SHIPPING_WAYS, shippingOf, type ShippingWay } from '../../service/ship/shipping';
import { plain, print, printError, printJson, styled } from '../output';

export const shipCommand = new Command('ship')
  .description('print the lines that apply a recipe in your application')
  .argument('<recipe>', 'a file from recommend --save')
  .addOption(new Option('--for <way>', 'print only this, ready to be saved').choices(SHIPPING_WAYS))
  .option('--json', 'print one JSON document')
  .action(async (file: string, options: { for?: ShippingWay['id']; json?: true }) => {
    const all = shippingOf(await loadRecipe(nodeFiles, file), file);
    const ways = all.filter(({ id }) => id === (options.for ?? id));
    const [only] = ways;
    if (options.for && !only && all.length > 0)
      throw new Error(`No step of ${file} can be shipped that way. Use --for ${all.map(({ id }) => id).join(', ')}.`);
    if (options.json) printJson({ ways });
    else if (!only) printError(`${file} has no steps, so there is nothing to ship.`);
    else if (options.for) {
      print(...linesOf(only.code));
      if (only.note) printError(only.note);
    } else for (const way of ways) printSection(way, file);
  });

function linesOf(code: string): string[] {
  return code.trimEnd().split('\n').map(plain);
}

function printSection({ id, title, code, note }: ShippingWay, file: string): void {
  // The Python module is long and would bury the other ways, so only how to save and use it is shown.
  const lines = linesOf(id === 'python' ? pythonUsage(file) : code);
  print(styled('bold', title), '', ...lines.map((line) => `  ${line}`.trimEnd()), '');
  if (note) print(`  ${styled('yellow', note)}`, '');
}

function pythonUsage(file: string): string {
  return `prefix-lens ship ${file} --for python > recipe.py

from recipe import apply_recipe
client.messages.create(**apply_recipe(model=model, max_tokens=1024, system=system, messages=messages))`;
}
