import * as z from 'zod/mini';
import type { Probe } from '../replay/recall/probe';
import { described } from './config';
import { parseVersionedFile } from './versioned-file';

const VERSION = 1;

export function probeFileSchema(): z.ZodMiniType<{ probes?: Probe[] }> {
  const words = (description: string): z.ZodMiniString<string> =>
    described(z.string().check(z.minLength(1)), description);
  const probe = z.strictObject({
    question: words('What to ask.'),
    evidence: words('The exact words in the transcript that answer it.'),
    answer: words('Words that a right answer contains.'),
    request: described(
      z.optional(z.int().check(z.gte(0))),
      'The request, from 0, at which to ask. By default the last.',
    ),
  });
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal(VERSION),
    probes: z.optional(z.array(probe)),
  });
}

export function parseProbes(text: string): Probe[] {
  return parseVersionedFile(text, probeFileSchema(), VERSION).probes ?? [];
}

/** `chat.jsonl` has its probes in `chat.probes.json`. Takes a path or a URI. */
export function probeFileOf(transcriptFile: string): string {
  return `${transcriptFile.replace(/\.[^./\\]*$/, '')}.probes.json`;
}
