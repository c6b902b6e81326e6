import { Command, Option } from 'commander';
import { renderFile, type RenderQuestion } from '../../service/render';
import { type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { printError, printInTurn, toJson } from '../output';

interface RenderOptions extends CommonOptions {
  readonly policy: string;
  readonly recipe?: string;
  readonly request?: number;
  readonly all?: true;
}

export const renderCommand = withCommonOptions(new Command('render'))
  .description("print the body that a policy would send, in its vendor's format")
  .argument('<file>', 'a log or a request body')
  .option('--policy <spec>', 'the policy to apply, such as token-window:budget=8000,pin=1', 'as-recorded')
  .addOption(new Option('--recipe <file>', 'apply a recipe that recommend saved').conflicts('policy'))
  .option(
    '--request <number>',
    'the request to print, counted from 0 (default: the last of the main conversation)',
    wholeNumber,
  )
  .addOption(new Option('--all', 'print every request, as a request log').conflicts('request'))
  .action(async (file: string, options: RenderOptions) => {
    const request = options.all ? 'all' : options.request;
    const { policy: spec, recipe: recipeFile } = options;
    const question: RenderQuestion = { file, scenario: scenarioOf(options), spec, recipeFile, request };
    const notes = new Set<string>();
    for await (const rendered of renderFile(workspaceOf(options), question)) {
      await printInTurn(toJson(rendered.json, options.all ? 0 : 2));
      for (const note of rendered.notes) notes.add(note);
    }
    notes.forEach(printError);
  });
