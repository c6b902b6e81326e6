import { isNode } from 'yaml';
import { asArray, asObject, FILE_START, type JsonPath, LineIndex, nameIn, type SourceRange } from '../../transcript';
import type { Format, Recogniser } from '../format';
import type { Item } from '../json/embedded-json';
import { assembled, type Entry, fieldOf, firstIn, listIn } from '../json/items';
import { parseYaml } from '../prompts/yaml';
import { ReadError } from '../read-error';
import { textOfBinaryBody } from './binary-body';
import { ExchangeReader } from './exchange-reader';

const MODEL_CALL =
  /(\/messages|\/responses|\/chat\/completions|\/converse(-stream)?|\/invoke[\w-]*|rawPredict|generateContent)(\?|$)/i;

/** A YAML document as one record. */
export function yamlRecordOf(text: string): Item {
  const { document, settings } = parseYaml(text, 0, text.length);
  const lines = new LineIndex(text);
  const rangeOf = (path: JsonPath): SourceRange => {
    const node = document.getIn(path, true);
    if (isNode(node) && node.range) return lines.rangeAt(node.range[0], node.range[1]);
    return path.length > 0 ? rangeOf(path.slice(0, -1)) : { start: FILE_START, end: FILE_START };
  };
  return { value: settings, source: { record: { rangeOf, rangeOfText: rangeOf }, path: [] } };
}

const vcr: Format = {
  id: 'vcr',
  kind: 'log',
  createReader(report) {
    const reader = new ExchangeReader(report);
    return {
      add(value, source) {
        for (const interaction of listIn(firstIn({ value, source }, 'interactions', 'http_interactions'))) {
          const exchange = exchangeOf(interaction);
          if (exchange) reader.add(exchange.value, exchange.source);
        }
      },
      calls() {
        if (reader.calls().length === 0)
          throw new ReadError('not-a-transcript', 'This cassette holds no whole call to a model.');
        return reader.calls();
      },
    };
  },
};

/** The cassettes of VCR and its ports, as YAML or JSON. */
export const recogniseVcr: Recogniser = (record) => {
  const { interactions, http_interactions: inRuby } = asObject(record);
  const first = asObject(asArray(interactions ?? inRuby)[0]);
  return 'request' in first && 'response' in first ? vcr : undefined;
};

function exchangeOf(interaction: Entry): Entry | undefined {
  const [request, response] = [fieldOf(interaction, 'request'), fieldOf(interaction, 'response')];
  const url = nameIn(firstIn(request, 'uri', 'url').value);
  if (!MODEL_CALL.test(url) || !/^post$/i.test(nameIn(asObject(request.value).method))) return undefined;
  const date = headerOf(response, 'date');
  const timestamp = date.value ? date : fieldOf(interaction, 'recorded_at');
  const { value, source } = assembled(
    { request: bodyOf(request), response_body: bodyOf(response), timestamp },
    interaction.source,
  );
  const status = firstIn(response, 'status', 'status_code', 'code').value;
  // No other header is read: they can hold credentials.
  const betas = headerOf(request, 'anthropic-beta').value;
  return { value: { ...value, url, betas, status: asObject(status).code ?? status }, source };
}

function headerOf(message: Item, name: string): Item {
  const headers = fieldOf(message, 'headers');
  const writtenName = Object.keys(asObject(headers.value)).find((key) => key.toLowerCase() === name);
  const { value, source } = fieldOf(headers, writtenName ?? name);
  return { value: [value].flat().map(nameIn).join(',') || undefined, source };
}

function bodyOf(message: Item): Item {
  const body = firstIn(message, 'parsed_body', 'body', 'content');
  const inner = firstIn(body, 'string', 'base64_string');
  const { value, source } = inner.value ? inner : body;
  // Ruby's `!binary` is a tag that YAML does not know, so its value is still base64.
  const isBase64 = typeof value === 'string' && /^[A-Za-z\d+/=\s]{16,}$/.test(value);
  return { value: isBase64 || value instanceof Uint8Array ? textOfBinaryBody(value) : value, source };
}
