import { Command, Option } from 'commander';
import { nodeFiles } from '../../node/files';
import { drive } from '../../service/drive';
import { loadRecipe } from '../../service/files/replay-inputs';
import { loadTraffic } from '../../service/samples';
import { type Api, APIS } from '../../service/ship/code/apis';
import { type LoggedPrompt, loggedPromptsOf } from '../../service/ship/code/logged-prompts';
import { fingerprintsIn } from '../../service/ship/code/program';
import { SHIPPING_WAYS, shippingOf, type ShippingWay } from '../../service/ship/shipping';
import { workspaceOf } from '../options';
import { plain, print, printError, printJson, styled } from '../output';

type Recipe = Parameters<typeof shippingOf>[0];

interface ShipOptions {
  readonly for?: ShippingWay['id'];
  readonly log?: string;
  readonly api?: Api;
  readonly json?: true;
}

export const shipCommand = new Command('ship')
  .description('print the code that applies a recipe in your application')
  .argument('<recipe>', 'a file from recommend --save')
  .addOption(new Option('--for <way>', 'print only this, ready to be saved').choices(SHIPPING_WAYS))
  .option('--log <file>', "take the sections' names, the API and the model from this log")
  .addOption(new Option('--api <api>', 'the API that the code is for').choices(APIS).conflicts('log'))
  .option('--json', 'print one JSON document')
  .action(async (file: string, options: ShipOptions) => {
    const recipe = await loadRecipe(nodeFiles, file);
    const logged = options.log === undefined ? undefined : await promptsIn(options.log, recipe);
    const all = shippingOf(recipe, file, { logged, api: options.api });
    const ways = all.filter(({ id }) => id === (options.for ?? id));
    const [only] = ways;
    if (options.for && !only && all.length > 0) throw new Error(whyNotThatWay(file, recipe, all));
    if (options.json) printJson({ ways });
    else if (!only) printError(`${file} has no steps, so there is nothing to ship.`);
    else if (options.for) {
      print(...linesOf(only.code));
      if (only.note) printError(only.note);
    } else {
      for (const way of ways) printSection(way);
      print(...(ways.find(({ install }) => install)?.install?.split('\n') ?? []));
    }
  });

async function promptsIn(log: string, recipe: Recipe): Promise<LoggedPrompt[]> {
  const fingerprints = fingerprintsIn(recipe);
  const workspace = workspaceOf({ caching: 'as-written' });
  const logged = await drive(loggedPromptsOf(await loadTraffic(workspace, log), fingerprints), workspace.host, {});
  for (const [at, fingerprint] of fingerprints.entries())
    if (!logged.some((prompt) => prompt.fingerprint === fingerprint))
      printError(`No request of ${log} matches prompt-${at + 1}, so its sections have only numbers.`);
  return logged;
}

function whyNotThatWay(file: string, recipe: Recipe, ways: readonly ShippingWay[]): string {
  const others = `Use --for ${ways.map(({ id }) => id).join(', ')}.`;
  return fingerprintsIn(recipe).length === 0 && ways.some(({ id }) => id === 'record')
    ? `${file} has no templates, so it has no code form. Make a new one with recommend --save, or apply this one in any language with record --recipe. ${others}`
    : `No step of ${file} can be shipped that way. ${others}`;
}

function linesOf(code: string): string[] {
  return code.trimEnd().split('\n').map(plain);
}

function printSection({ id, title, code, note }: ShippingWay): void {
  // The same functions a second time would bury the other ways.
  const lines = id === 'python' ? ['Add --for python to get the same functions in Python.'] : linesOf(code);
  print(styled('bold', title), '', ...lines.map((line) => `  ${line}`.trimEnd()), '');
  if (note) print(`  ${styled('yellow', note)}`, '');
}
