import type { BodyPlace, Rejection, SentBody } from '../../rejection';
import { outputFormatOf } from '../exclusions';
import { FIELDS_BY_BLOCK_TYPE } from '../limits';
import { asObject, type JsonObject, type JsonPath, nameIn, type Source, textOf, within } from '../../../transcript';
import { atBlock, blocksOf, isSavedChat } from '../../runs';
import {
  atPart,
  ifSentAsWritten,
  isConverse,
  isMessagesBody,
  type Part,
  partsIn,
  quoted,
  repeatsAmong,
} from '../../sent';

export const contentRejections = ifSentAsWritten(
  loneSurrogates,
  unknownFields,
  untrimmedPrefill,
  citationFaults,
  repeatedDocumentNames,
);

interface Placed {
  readonly data: JsonObject;
  readonly source: Source | undefined;
  readonly place: BodyPlace;
}

function headOf(request: SentBody, section: 'tools' | 'system'): Placed[] {
  return request.layout.request[section].map(({ data, source }, index) => ({
    data,
    source,
    place: { request, path: [section, index] },
  }));
}

function placed(request: SentBody, part: Part): Placed {
  return { ...part, place: atPart(request, part) };
}

function* loneSurrogates(request: SentBody): Iterable<Rejection> {
  const { params, source: bodySource } = request.layout.request;
  const holders: Placed[] = [
    ...headOf(request, 'tools'),
    ...headOf(request, 'system'),
    ...partsIn(request)
      .filter(({ data, located }) => data === located.block.data && brokenTextOf(data))
      .map((part) => placed(request, part)),
    { data: params, source: bodySource, place: { request, path: brokenTextOf(params)?.path ?? [] } },
  ];
  for (const { data, source, place } of holders) {
    const broken = brokenTextOf(data);
    if (!broken) continue;
    yield {
      ...place,
      range: () => source?.record.rangeOfText(source.path, broken.text, broken.index, broken.index + 1),
      message:
        'This text holds half of a surrogate pair, as when an emoji is cut in two, so the API refuses the body as invalid JSON. Cut on a character boundary, or replace the stray half.',
    };
  }
}

interface BrokenText {
  readonly path: JsonPath;
  readonly text: string;
  readonly index: number;
}

// Each request of a conversation holds the same blocks again.
const brokenTextByData = new WeakMap<JsonObject, BrokenText | undefined>();

function brokenTextOf(data: JsonObject): BrokenText | undefined {
  if (!brokenTextByData.has(data)) brokenTextByData.set(data, findBrokenText(data));
  return brokenTextByData.get(data);
}

function findBrokenText(value: unknown): BrokenText | undefined {
  if (typeof value === 'string') {
    // In Unicode mode a whole pair is one character, so only a lone half matches.
    const index = value.search(/\p{Surrogate}/u);
    return index < 0 ? undefined : { path: [], text: value, index };
  }
  for (const [key, inner] of typeof value === 'object' && value ? Object.entries(value) : []) {
    const broken = findBrokenText(key) ?? findBrokenText(inner);
    if (broken) return { ...broken, path: [key, ...broken.path] };
  }
  return undefined;
}

function unknownKeysOf(data: JsonObject): string[] {
  const fields = FIELDS_BY_BLOCK_TYPE.get(nameIn(data.type));
  const isKnown = (key: string): boolean =>
    key === 'type' || key === 'cache_control' || (fields?.includes(key) ?? true);
  return Object.keys(data).filter((key) => !isKnown(key) && data[key] !== null && data[key] !== undefined);
}

function* unknownFields(request: SentBody): Iterable<Rejection> {
  // A program may keep notes of its own in the chat that it saves.
  if (!isMessagesBody(request) || isSavedChat(request)) return;
  const parts = partsIn(request).filter(({ data }) => unknownKeysOf(data).length > 0);
  for (const { data, source, place } of [...headOf(request, 'system'), ...parts.map((part) => placed(request, part))])
    for (const key of unknownKeysOf(data))
      yield {
        ...place,
        group: `field ${key}`,
        message: `${quoted(key)} is not a field of ${nameIn(data.type)} blocks, and the API takes no extra fields. Remove it before sending.`,
        mend: { title: `Remove ${quoted(key)}`, removes: within(source, key) },
      };
}

function* untrimmedPrefill(request: SentBody): Iterable<Rejection> {
  const { model, request: body } = request.layout;
  if (body.history?.message.role !== 'assistant' || !model.supportsPrefill || isSavedChat(request)) return;
  const last = blocksOf(request).at(-1);
  if (last?.message.role === 'assistant' && last.block.type === 'text' && /\s/.test(textOf(last.block).slice(-1)))
    yield {
      ...atBlock(request, last),
      group: 'prefill',
      message: "The last message is the assistant's, and such a prefill must not end in whitespace. Trim its end.",
    };
}

const isCited = ({ data }: Part): boolean => asObject(data.citations).enabled === true;

function* citationFaults(request: SentBody): Iterable<Rejection> {
  for (const [type, plural] of [
    ['document', 'documents'],
    ['search_result', 'search results'],
  ]) {
    const parts = partsIn(request).filter(({ data }) => data.type === type);
    const cited = parts.find(isCited);
    if (!cited) continue;
    const odd = parts.find((part) => isCited(part) !== (parts[0] === cited));
    if (odd)
      yield {
        ...atPart(request, odd, 'type'),
        group: `mixed ${type}`,
        message: `Citations are enabled on some ${plural} and not on others. Enable them on all or on none.`,
      };
    if (outputFormatOf(request.layout.request))
      yield {
        ...atPart(request, cited, 'citations'),
        group: 'format',
        message: 'Citations cannot be combined with an output format. Turn them off, or leave the format out.',
      };
  }
}

function repeatedDocumentNames(request: SentBody): Rejection[] {
  const nameOf = ({ data }: Part): unknown => asObject(data.document).name;
  return repeatsAmong(isConverse(request) ? partsIn(request) : [], nameOf).map((part) => ({
    ...atPart(request, part, 'document', 'name'),
    message: `Two documents are named ${quoted(nameOf(part))}, and Converse needs each name to be unique in the whole conversation. Rename or remove one.`,
  }));
}
