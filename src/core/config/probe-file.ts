import * as z from 'zod/mini';
import type { Probe } from '../replay/recall/probe';
import { type Call, isReplayed } from '../transcript';
import { described, parseVersionedFile } from '../readers/versioned-file';

const VERSION = 2;

export const EMPTY_PROBE_FILE = `{\n  "version": ${VERSION}\n}\n`;

export function probeFileSchema(): z.ZodMiniType<{ version: number; probes?: Probe[] }> {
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
    version: z.literal([1, VERSION]),
    probes: z.optional(z.array(probe)),
  });
}

/** `calls` are those of the probes' own log. Version 1 numbered only the ones that are replayed. */
export function parseProbes(text: string, calls: readonly Call[] = []): Probe[] {
  const { version, probes = [] } = parseVersionedFile(text, probeFileSchema(), VERSION);
  if (version === VERSION) return probes;
  const numbers = calls.flatMap((call, number) => (isReplayed(call) ? number : []));
  const leftOut = calls.length - numbers.length;
  return probes.map((probe) =>
    probe.request === undefined ? probe : { ...probe, request: numbers[probe.request] ?? probe.request + leftOut },
  );
}

/** `chat.jsonl` has its probes in `chat.probes.json`. Takes a path or a URI. */
export function probeFileOf(transcriptFile: string): string {
  return `${transcriptFile.replace(/\.[^./\\]*$/, '')}.probes.json`;
}
