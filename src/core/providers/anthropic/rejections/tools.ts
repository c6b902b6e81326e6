import type { Rejection, SentBody } from '../../rejection';
import { outputFormatOf } from '../exclusions';
import { areAllDeferred, toolsAddedBy, toolsReferredToBy } from '../content-faults';
import { STRICT_LIMITS, TOOL_NAME } from '../limits';
import { asArray, asObject, isToolCall, isToolResult, type JsonObject, nameIn } from '../../../transcript';
import { atBlock, blocksOf, isSavedChat } from '../../runs';
import { subschemasOf } from './schemas';
import { atPart, ifSentAsWritten, isConverse, partsIn, quoted, repeatsAmong } from '../../sent';

export const toolRejections = ifSentAsWritten(
  faultyDefinitions,
  strictLimits,
  unresolvedReferences,
  undefinedChoice,
  missingToolConfig,
);

function* faultyDefinitions(request: SentBody): Iterable<Rejection> {
  const { tools } = request.layout.request;
  const at = (index: number, message: string): Rejection => ({
    request,
    path: isConverse(request) ? ['toolConfig', 'tools', index] : ['tools', index],
    group: message,
    message,
  });
  for (const [index, { data }] of repeatsAmong([...tools.entries()], ([, tool]) => tool.data.name))
    yield at(index, `Two tools are named ${quoted(data.name)}. Rename or remove one.`);
  for (const [index, { data }] of tools.entries()) for (const message of faultsOf(data)) yield at(index, message);
  if (areAllDeferred(tools))
    yield at(0, 'Every tool has defer_loading, and at least one must not. Load the tool that searches for the others.');
}

function* faultsOf(tool: JsonObject): Iterable<string> {
  const name = quoted(tool.name);
  if (asArray(tool.allowed_domains).length > 0 && asArray(tool.blocked_domains).length > 0)
    yield `${name} has both allowed_domains and blocked_domains. Give only one.`;
  if ((tool.type ?? 'custom') !== 'custom') return;
  if (!TOOL_NAME.test(nameIn(tool.name)))
    yield `The tool name ${name} is not allowed. Use 1 to 64 ASCII letters, digits, "_" and "-".`;
  if (asObject(tool.input_schema).type !== 'object')
    yield `The input_schema of ${name} must have "type": "object" at its root. Add it, or wrap the schema in an object.`;
  const union = ['oneOf', 'allOf', 'anyOf'].find((key) => key in asObject(tool.input_schema));
  if (union)
    yield `The input_schema of ${name} has ${union} at its root, where the API does not take it. Move it inside a property, or merge its branches.`;
}

function* strictLimits(request: SentBody): Iterable<Rejection> {
  const body = request.layout.request;
  const strict = body.tools.filter(({ data }) => data.strict === true);
  const output = outputFormatOf(body);
  const parameters = [...strict.map(({ data }) => data.input_schema), output?.format.schema]
    .flatMap((schema) => subschemasOf(schema))
    .flatMap(({ schema: { properties, required } }) =>
      Object.entries(asObject(properties)).map(([name, schema]) => ({
        isOptional: !asArray(required).includes(name),
        isUnion: 'anyOf' in asObject(schema) || asArray(asObject(schema).type).length > 1,
      })),
    );
  const counts = [
    [strict.length, STRICT_LIMITS.tools, 'strict tools', ''],
    [
      parameters.filter(({ isOptional }) => isOptional).length,
      STRICT_LIMITS.optionalParameters,
      'optional parameters in strict schemas',
      ', or make parameters required',
    ],
    [
      parameters.filter(({ isUnion }) => isUnion).length,
      STRICT_LIMITS.unionParameters,
      'parameters with a union type in strict schemas',
      ', or give parameters a single type',
    ],
  ] as const;
  for (const [count, most, what, otherRemedy] of counts.filter(([found, limit]) => found > limit))
    yield {
      request,
      path: strict.length === 0 && output ? output.path : ['tools'],
      group: what,
      message: `This request has ${count} ${what}, and the API takes ${most}. Mark fewer tools as strict${otherRemedy}.`,
    };
}

function* unresolvedReferences(request: SentBody): Iterable<Rejection> {
  const { tools } = request.layout.request;
  // A toolset stands for tools whose names the request does not show, and a saved chat may leave out its tools.
  if (tools.some(({ data }) => data.name === undefined) || (tools.length === 0 && isSavedChat(request))) return;
  for (const part of partsIn(request)) {
    for (const name of toolsReferredToBy(part.data)) {
      if (tools.some(({ data }) => data.name === name)) continue;
      if (blocksOf(request).some(({ block }) => toolsAddedBy(block).includes(name))) continue;
      yield {
        ...atPart(request, part),
        group: `reference ${nameIn(name)}`,
        message: `The history refers to the tool ${quoted(name)}, which tools does not define. Put its definition back, with defer_loading if you like, or remove the reference.`,
      };
    }
  }
}

function* undefinedChoice(request: SentBody): Iterable<Rejection> {
  const { tools, params } = request.layout.request;
  const { type, name } = asObject(params.tool_choice);
  if (type !== 'tool' || tools.length === 0 || params.mcp_servers) return;
  if (tools.some(({ data }) => data.name === undefined || data.name === name)) return;
  if (blocksOf(request).some(({ block }) => toolsAddedBy(block).includes(name))) return;
  yield {
    request,
    path: isConverse(request) ? ['toolConfig', 'toolChoice'] : ['tool_choice'],
    group: 'choice',
    message: `The request forces the tool ${quoted(name)}, which it does not define. Name one of its tools.`,
  };
}

/** The Messages API takes the same history. */
function* missingToolConfig(request: SentBody): Iterable<Rejection> {
  const { tools, model } = request.layout.request;
  if (!isConverse(request) || tools.length > 0 || (model === null && isSavedChat(request))) return;
  const first = blocksOf(request).find(({ block }) => isToolCall(block) || isToolResult(block));
  if (first)
    yield {
      ...atBlock(request, first),
      group: 'toolConfig',
      message:
        'Converse needs toolConfig whenever the history holds toolUse or toolResult blocks. Keep the tools, or turn those blocks into text.',
    };
}
