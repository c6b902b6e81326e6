import { Command, Option } from 'commander';
import { createRenderer, hasBody, lastMainIndex, type Policy, renderBody, renderLogRecord } from '../../core';
import { inFile } from '../../service/files/file-error';
import { loadPolicies, loadRecording } from '../../service/samples';
import { type CommonOptions, scenarioOf, wholeNumber, withCommonOptions, workspaceOf } from '../options';
import { printError, printInTurn, toJson } from '../output';

interface RenderOptions extends CommonOptions {
  readonly policy: string;
  readonly request?: number;
  readonly all?: true;
}

export const renderCommand = withCommonOptions(new Command('render'))
  .description('print the Messages API body that a policy would send')
  .argument('<file>')
  .option('--policy <spec>', 'for example token-window:budget=8000,pin=1', 'as-recorded')
  .option('--request <number>', 'from 0 (default: the last of the main conversation)', wholeNumber)
  .addOption(new Option('--all', 'print every request, as a request log').conflicts('request'))
  .action(async (file: string, options: RenderOptions) => {
    const workspace = workspaceOf(options);
    const { policies, options: inputs } = await loadPolicies(workspace, [options.policy], file, scenarioOf(options));
    const recording = await loadRecording(workspace, file);
    const render = createRenderer(recording, policies[0] as Policy, inputs);
    const indexes = options.all ? [...recording.recorded.keys()] : [options.request ?? lastMainIndex(recording)];
    const notes = new Set<string>();
    for (const index of indexes) {
      const { call, draft } = await inFile(file, () => render(index));
      const { request } = call;
      await printInTurn(options.all ? toJson(renderLogRecord(call)) : toJson(renderBody(request), 2));
      for (const note of draft.notes) notes.add(note);
      if (!hasBody(call))
        notes.add('The log does not hold the whole request; a labelled placeholder stands in where its size is known.');
      if (request.betas.length > 0 && !options.all) notes.add(`Send with anthropic-beta: ${request.betas.join(',')}`);
    }
    notes.forEach(printError);
  });
