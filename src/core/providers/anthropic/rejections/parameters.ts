import type { Rejection, SentBody } from '../../rejection';
import { outputFormatOf, replySettingsOf, type UsedSetting } from '../exclusions';
import { API_VERSION_WITHOUT_SAMPLING, EFFORTS, LEAST_TOP_P_WITH_THINKING } from '../limits';
import { asNumber, asArray, asObject, type JsonPath, nameIn, within } from '../../../transcript';
import { listOf } from '../../../wording';
import { subschemasOf } from './schemas';
import { ifSentAsWritten, isConverse, quoted } from '../../sent';

export const parameterRejections = ifSentAsWritten(
  shapeFaults,
  samplingFaults,
  effortFaults,
  speedFaults,
  warmingFaults,
  openOutputSchemas,
);

/** The API takes any `top_p` from here on for its default. */
const LEAST_DEFAULT_TOP_P = 0.99;
const SAMPLING_KEYS = ['temperature', 'top_p', 'top_k'] as const;
type SamplingKey = (typeof SAMPLING_KEYS)[number];

const CONVERSE_PATHS: Readonly<Record<SamplingKey, JsonPath>> = {
  temperature: ['inferenceConfig', 'temperature'],
  top_p: ['inferenceConfig', 'topP'],
  top_k: ['additionalModelRequestFields', 'top_k'],
};

/** A parameter that the request is better without. */
function surplus(request: SentBody, path: JsonPath, message: string): Rejection {
  const target = within(request.layout.request.source, ...path);
  return { request, path, message, mend: { title: `Remove ${path.at(-1)}`, removes: target } };
}

/** The default model is only a guess, so nothing is held against it. */
function namesModel({ layout }: SentBody): boolean {
  return layout.request.model !== null;
}

/** Mostly habits from OpenAI's API. */
function* shapeFaults(request: SentBody): Iterable<Rejection> {
  const { params } = request.layout.request;
  const { tool_choice: choice, stop_sequences: stops } = params;
  const at = (path: JsonPath, message: string): Rejection => ({ request, path, group: message, message });
  if (asArray(stops).some((stop) => typeof stop === 'string' && stop.trim() === ''))
    yield at(
      isConverse(request) ? ['inferenceConfig', 'stopSequences'] : ['stop_sequences'],
      'A stop sequence must hold more than whitespace. Remove the blank one.',
    );
  if (isConverse(request)) return;
  if (typeof stops === 'string') yield at(['stop_sequences'], 'stop_sequences must be a list. Put the text in [ ].');
  if (typeof choice === 'string')
    yield at(['tool_choice'], 'tool_choice must be an object, such as {"type": "auto"}, and not a string.');
}

function* samplingFaults(request: SentBody): Iterable<Rejection> {
  for (const key of SAMPLING_KEYS) {
    const value = asNumber(request.layout.request.params[key]);
    const message = value === undefined ? undefined : samplingFaultOf(request, key, value);
    if (message) yield surplus(request, isConverse(request) ? CONVERSE_PATHS[key] : [key], message);
  }
}

function samplingFaultOf(request: SentBody, key: SamplingKey, value: number): string | undefined {
  const { model, request: body } = request.layout;
  const { apiVersion = '' } = request.call;
  if (/^\d{4}-\d\d-\d\d$/.test(apiVersion) && apiVersion >= API_VERSION_WITHOUT_SAMPLING)
    return `API version ${apiVersion} rejects ${key} on every model. Leave the field out.`;
  // Older clients write -1 for "not set".
  if (key !== 'temperature' && value === -1) return undefined;
  const isDefault = key === 'top_p' ? value >= LEAST_DEFAULT_TOP_P : key === 'temperature' && value === 1;
  if (model.rejectsSampling && namesModel(request) && !isDefault)
    return `${model.name} rejects a non-default ${key}. Leave the field out.`;
  if (key === 'temperature' && (value < 0 || value > 1)) return `temperature must be from 0 to 1, not ${value}.`;
  if (['enabled', 'adaptive'].includes(nameIn(asObject(body.params.thinking).type)) && !isDefault) {
    if (key !== 'top_p') return `${key} cannot be changed while thinking is on. Leave the field out.`;
    if (value < LEAST_TOP_P_WITH_THINKING)
      return `top_p must be at least ${LEAST_TOP_P_WITH_THINKING} while thinking is on. Raise it, or leave the field out.`;
  }
  const hasBoth = key === 'top_p' && asNumber(body.params.temperature) !== undefined;
  return hasBoth && model.rejectsTemperatureWithTopP && namesModel(request)
    ? `${model.name} takes temperature or top_p, not both. Leave one out.`
    : undefined;
}

function* effortFaults(request: SentBody): Iterable<Rejection> {
  const { model, request: body } = request.layout;
  const { effort } = asObject(body.params.output_config);
  const efforts = (namesModel(request) ? model.efforts : undefined) ?? EFFORTS;
  if (typeof effort !== 'string' || efforts.includes(effort) || !model.isListed) return;
  yield surplus(
    request,
    ['output_config', 'effort'],
    efforts.length === 0
      ? `${model.name} takes no effort setting. Leave the field out.`
      : `${model.name} has no effort ${quoted(effort)}. Its levels are ${listOf(efforts)}.`,
  );
}

function* speedFaults(request: SentBody): Iterable<Rejection> {
  const { model, request: body } = request.layout;
  if (body.params.speed !== 'fast' || !namesModel(request) || !model.isListed || model.fastPrice) return;
  const remedy = 'Leave speed out, or use a model that has it.';
  yield model.isFastModeUncertain
    ? {
        ...surplus(request, ['speed'], `A request for fast mode may fail on ${model.name}. ${remedy}`),
        severity: 'info',
      }
    : surplus(request, ['speed'], `${model.name} has no fast mode, and rejects a request for it. ${remedy}`);
}

function* warmingFaults(request: SentBody): Iterable<Rejection> {
  const body = request.layout.request;
  if (body.params.max_tokens !== 0) return;
  const settings: UsedSetting[] = replySettingsOf(body);
  if (body.params.stream === true) settings.push([['stream'], 'streaming']);
  if (asObject(body.params.thinking).type === 'enabled')
    settings.push([['thinking', 'type'], 'thinking of type "enabled"']);
  if (request.call.isBatch) settings.push([['max_tokens'], 'a batch']);
  for (const [path, name] of settings)
    yield {
      request,
      path,
      message: `A request with max_tokens 0 only warms the cache, and cannot be combined with ${name}. Send it without that, or ask for a reply.`,
    };
}

function* openOutputSchemas(request: SentBody): Iterable<Rejection> {
  const output = outputFormatOf(request.layout.request);
  for (const { schema, path } of output ? subschemasOf(output.format.schema, [...output.path, 'schema']) : [])
    if ([schema.type].flat().includes('object') && schema.additionalProperties !== false)
      yield {
        request,
        path,
        message: 'Every object in an output schema must have "additionalProperties": false. Set it on this one.',
      };
}
