import { asArray, asObject, asString, type Block, isObject, type JsonObject, nameIn, partsOf } from '../../transcript';
import { base64PdfPages } from '../anthropic/counting/media';
import type { Model } from '../model';
import { NO_TOKENS, type Size } from '../slot';
import type { TextCounter } from '../text-counter';

const IMAGE_TOKENS = 765;
const PAGE_TOKENS = 1000;
/** Deeper than any schema that the API takes. A reference may lead back to itself. */
const MOST_DEPTH = 10;

type Count = (text: string) => number;

export function measureForOpenAi(block: Block, { family }: Model, counter: TextCounter): Size {
  const count: Count = (text) => counter.count(text, family);
  const { data } = block;
  switch (block.type) {
    case 'opaque':
      return NO_TOKENS;
    case 'tool':
      return measureTool(block, count);
    case 'tool_use':
      // The name comes again with the result.
      return { tokens: 2 * count(nameIn(data.name)) + count(argumentsOf(block)) };
    case 'tool_result': {
      const sizes = partsOf(data).map((part) => measurePart(part, count));
      return {
        tokens: sizes.reduce((sum, size) => sum + size.tokens, 0),
        caveat: sizes.find((size) => size.caveat)?.caveat,
      };
    }
    default:
      return measurePart(data, count);
  }
}

/** The model reads them as they were written, spaces included. */
export function argumentsOf({ data, native }: Block): string {
  const call = asObject(native?.part?.function ?? native?.part);
  return asString(call.arguments ?? call.input) ?? JSON.stringify(data.input ?? {});
}

function measurePart(part: JsonObject, count: Count): Size {
  const source = asObject(part.source);
  if (part.type === 'text') return { tokens: count(asString(part.text) ?? '') };
  if (part.type === 'image')
    return { tokens: IMAGE_TOKENS, caveat: `An image cannot be counted offline; ${IMAGE_TOKENS} tokens is assumed.` };
  if (source.type === 'text') return { tokens: count(asString(source.data) ?? '') };
  if (/^(document|file|input_file)$/.test(nameIn(part.type))) {
    const base64 = asString(source.data ?? asObject(part.file ?? part).file_data)?.replace(/^data:[^,]*,/, '');
    const tokens = base64PdfPages(base64 ?? '') * PAGE_TOKENS;
    return { tokens, caveat: 'A file cannot be counted offline; 1,000 tokens a page is assumed.' };
  }
  const tokens = count(asString(part.thinking) ?? JSON.stringify(part, withoutEncoded));
  return { tokens, caveat: 'How the API renders this kind of block is not published.' };
}

function withoutEncoded(key: string, value: unknown): unknown {
  return key === 'encrypted_content' || key === 'data' ? undefined : value;
}

/** A tool that the vendor runs or defines itself. */
export function isHostedTool({ data, native }: Block): boolean {
  return native ? (native.part?.type ?? 'function') !== 'function' : (data.type ?? 'custom') !== 'custom';
}

/** The API writes each function as a TypeScript type. */
function measureTool(tool: Block, count: Count): Size {
  const { name, description, input_schema: written } = tool.data;
  if (isHostedTool(tool)) {
    const caveat = 'The API expands this tool into a definition that is not published.';
    return { tokens: count(JSON.stringify(tool.native?.part ?? tool.data)), caveat };
  }
  const schema = asObject(written);
  const fields = fieldsOf(schema, schema, 0);
  const parameter = fields && `_: ${commentOf(schema.description)}{\n${fields}}`;
  const text = `${commentOf(description)}type ${nameIn(name)} = (${parameter}) => any;\n\n`;
  // The slashes of an opening comment join the last token of the tool before.
  return { tokens: count(text) - (text.startsWith('//') ? 1 : 0) };
}

function commentOf(description: unknown): string {
  const lines = (asString(description) ?? '').split('\n').map((line) => line.trim());
  return lines.map((line) => line && `// ${line}\n`).join('');
}

function fieldsOf(schema: JsonObject, root: JsonObject, depth: number): string {
  const required = asArray(schema.required);
  const fields = Object.entries(asObject(schema.properties)).map(([name, value]) => {
    const field = asObject(value);
    const fallback = field.default ?? undefined;
    const suffix = fallback === undefined ? '' : ` // default: ${asString(fallback) ?? JSON.stringify(fallback)}`;
    const type = typeOf(field, root, depth + 1);
    return `${commentOf(field.description)}${name}${required.includes(name) ? '' : '?'}: ${type},${suffix}\n`;
  });
  return fields.join('');
}

function typeOf(schema: JsonObject, root: JsonObject, depth: number): string {
  if (depth > MOST_DEPTH) return 'any';
  const inner = (other: unknown, step = 1): string => typeOf(asObject(other), root, depth + step);
  const choices = asArray(schema.anyOf ?? schema.oneOf);
  // References can multiply, so each takes up much of the depth.
  if (typeof schema.$ref === 'string')
    return inner(
      schema.$ref
        .split('/')
        .slice(1)
        .reduce<unknown>((value, key) => asObject(value)[key], root),
      2,
    );
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (choices.length > 0) return choices.map((choice) => inner(choice)).join(' | ');
  if (Array.isArray(schema.type)) return schema.type.map((type: unknown) => inner({ ...schema, type })).join(' | ');
  if (schema.type === 'array') return `${inner(schema.items)}[]`;
  if (isObject(schema.properties)) return `{\n${fieldsOf(schema, root, depth)}}`;
  return schema.type === 'integer' ? 'number' : (asString(schema.type) ?? 'any');
}
