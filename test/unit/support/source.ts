import { ParsedFile, sketchRequests } from '../../../src/core/readers/source';
import { analyzeSketches } from '../../../src/core/rules/source/analysis';
import { lintSource } from '../../../src/core/rules/source/lint-source';
import { exact, words } from './requests';

/** In a fixture, `<2000>` stands for that many words, which the tests count as a token each. */
export const expand = (code: string) => code.replace(/<(\d+)>/g, (_, count) => words(Number(count)));

export const sketchesOf = (name: string, text: string) => sketchRequests(new ParsedFile(name, text), () => undefined);
const sourceAnalysisOf = (name: string, text: string) => analyzeSketches(sketchesOf(name, text), text, exact());

export const lintCode = (name: string, text: string, baseline?: string) =>
  lintSource(sourceAnalysisOf(name, text), {}, baseline === undefined ? undefined : sourceAnalysisOf(name, baseline));

/** A function that runs `before` and then sends `system` under a marker. */
export const python = (
  before: string,
  { top = '', parameters = 'question', model = '"claude-sonnet-5"', more = '' } = {},
) => `
import anthropic, os, time, uuid, textwrap
from datetime import datetime, date
RULES = """<2000>"""
${top}
def ask(${parameters}):
    ${before.replaceAll('\n', '\n    ')}
    return client.messages.create(
        model=${model},
        system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        messages=[{"role": "user", "content": question}],${more}
    )
`;

export const typescript = (
  before: string,
  { top = '', parameters = 'question: string', model = "'claude-sonnet-5'", more = '' } = {},
) => `
import Anthropic from '@anthropic-ai/sdk';
const RULES = \`<2000>\`;
const MARK = { type: 'ephemeral' } as const;
${top}
export async function ask(${parameters}) {
  ${before}
  return client.messages.create({
    model: ${model},
    system: [{ type: 'text', text: system, cache_control: MARK }],
    messages: [{ role: 'user', content: question }],${more}
  });
}
`;
