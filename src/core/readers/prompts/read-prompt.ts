import {
  asArray,
  asObject,
  asString,
  type Block,
  EMPTY_REQUEST,
  historyOf,
  type JsonObject,
  LineIndex,
  type ReadProblem,
  type PromptVariables,
  textBlock,
  type Transcript,
  unsentCall,
  withMarker,
} from '../../transcript';
import { ReadError } from '../read-error';
import { blanked, type Passage, PassageRecord, withoutComments } from './passage';
import type { PromptSyntax } from './syntaxes';

const ROLE_NAMES = new Map([
  ['system', 'system'],
  ['developer', 'system'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
]);

/** A template has no markers, so one is assumed where it would do most good: at the end of the fixed opening. */
export function readPrompt(fileText: string, syntax: PromptSyntax): Transcript {
  const file = fileText.replace(/^\uFEFF/, '');
  const { settings, passages: all, fault } = syntax.read(file);
  const passages = all
    .map((passage) => withoutComments(passage, file, syntax.comment))
    .filter(({ text }) => text !== '');
  // An empty instruction file is a common placeholder, and nothing to mend.
  if (passages.length === 0 && !syntax.isInstructions)
    throw fault ?? new ReadError('not-a-transcript', 'This prompt has no text.');
  const lines = new LineIndex(file);
  const recordOf = (passage: Passage, start?: number, end?: number): PassageRecord =>
    new PassageRecord(file, lines, passage, start, end);

  const parts: { role: string; block: Block; isFixed: boolean }[] = [];
  let firstVariable: PromptVariables['firstVariable'];
  for (const passage of passages) {
    const [match] = firstVariable ? [] : blanked(passage.text, syntax.literal).matchAll(syntax.variable);
    const splitIndex = firstVariable ? 0 : (match?.index ?? passage.text.length);
    if (match)
      firstVariable = { text: match[0], range: recordOf(passage, splitIndex, splitIndex + match[0].length).rangeOf() };
    for (const [start, end, isFixed] of [
      [0, splitIndex, true],
      [splitIndex, passage.text.length, false],
    ] as const) {
      const block = textBlock(passage.text.slice(start, end), {
        source: { record: recordOf(passage, start, end), path: [] },
      });
      if (end > start) parts.push({ role: ROLE_NAMES.get(passage.role.toLowerCase()) ?? 'user', block, isFixed });
    }
  }
  const lastFixed = parts.findLast(({ isFixed }) => isFixed);
  const model = modelOf(settings);
  const asksForCaching = model !== null && /"cach(e_?control|e|ing)":(?!false|null)/i.test(JSON.stringify(settings));

  if (lastFixed) lastFixed.block = withMarker(lastFixed.block, { ttl: '5m' });

  const firstMessage = parts.findIndex(({ role }) => role !== 'system');
  const systemCount = firstMessage < 0 ? parts.length : firstMessage;
  const request = {
    ...EMPTY_REQUEST,
    model,
    system: parts.slice(0, systemCount).map(({ block }) => block),
    history: historyOf(
      parts.slice(systemCount).map(({ role, block }) => ({ role, blocks: [block], source: block.source })),
    ),
    source: parts[0]?.block.source,
  };
  const later = parts.filter(({ isFixed }) => !isFixed).map(({ block }) => asString(block.data.text));
  const template = {
    firstVariable,
    laterFixedText: later.join('\n').replace(syntax.variable, ''),
    asksForCaching,
    isInstructions: syntax.isInstructions,
  };
  const problems = fault ? [problemOf(fault, file, lines)] : [];
  return { format: syntax.id, kind: 'prompt', calls: [unsentCall(request)], problems, template };
}

/** Underlines the line of the fault. A parser that ran out of text points past it, so that is the last line with any. */
function problemOf({ message, position }: ReadError, file: string, lines: LineIndex): ReadProblem {
  const offset = position?.offset ?? 0;
  const index = file.startsWith('---', offset) ? file.slice(0, offset).trimEnd().length - 1 : offset;
  const start = file.lastIndexOf('\n', index - 1) + 1;
  const range = lines.rangeAt(start, start + file.slice(start).search(/[\r\n]|$/));
  return { message: `${message} The prompt was checked without its settings.`, range };
}

function modelOf({ model }: JsonObject): string | null {
  const nested = asObject(model);
  const { name, model: configured, azure_deployment: deployment, type } = asObject(nested.configuration);
  const named = [model, asArray(model)[0], nested.id, name, configured, deployment, type, nested.provider].flatMap(
    (value) => asString(value) ?? [],
  );
  // "${env:DEPLOYMENT}" names nothing, but the type of the service still tells the vendor.
  const written = named.find((value) => !value.includes('${') && value !== 'anthropic');
  // Editors show "Claude Sonnet 4.5 (copilot)" for an id.
  return (
    written
      ?.replace(/\s*\(.*\)$/, '')
      .trim()
      .replace(/\s+/g, '-') || null
  );
}
