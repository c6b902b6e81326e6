import { asObject, asString, type Block, holds, type Request } from '../../transcript';
import { type Model, thinkingTypeOf } from '../model';
import type { Setting } from '../setting';

/** These render into the system prompt, not among the tool definitions. */
export function isWebTool(tool: Block): boolean {
  return /^web_(search|fetch)_/.test(asString(tool.data.type) ?? '');
}

/** Always the same settings in the same order. */
export function settingsOf(request: Request, model: Model): Setting[] {
  const { params, tools, history } = request;
  const output = asObject(params.output_config);
  const choice = asObject(params.tool_choice);
  return [
    { name: 'model', section: 'tools', path: ['model'], value: model.id },
    {
      name: 'effort',
      section: model.effortChangeLosesAll ? 'tools' : 'messages',
      path: ['output_config', 'effort'],
      value: output.effort ?? model.defaultEffort,
    },
    { name: 'speed', section: 'system', path: ['speed'], value: params.speed ?? 'standard', isDisputed: true },
    { name: 'web tools', section: 'system', path: ['tools'], value: tools.filter(isWebTool).map(({ data }) => data) },
    { name: 'citations', section: 'system', path: ['messages'], value: holds(history, 'citations') },
    { name: 'skills', section: 'system', path: ['container'], value: asObject(params.container).skills ?? [] },
    {
      name: 'output format',
      section: 'system',
      path: params.output_format ? ['output_format'] : ['output_config', 'format'],
      value: output.format ?? params.output_format ?? null,
    },
    {
      name: 'tool_choice',
      section: 'messages',
      path: ['tool_choice'],
      value: { type: choice.type ?? 'auto', name: choice.name, serial: choice.disable_parallel_tool_use === true },
    },
    {
      name: 'thinking',
      section: 'messages',
      path: ['thinking'],
      value: { type: thinkingTypeOf(request, model), budget_tokens: asObject(params.thinking).budget_tokens },
    },
    { name: 'task budget', section: 'messages', path: ['output_config', 'task_budget'], value: output.task_budget },
    {
      name: 'presence of images',
      section: 'messages',
      path: ['messages'],
      value: holds(history, 'image'),
      isDisputed: true,
    },
  ];
}
