import type { Model } from '../model';

export interface ParsedModelId extends Pick<Model, 'platform' | 'isFast' | 'isRegional'> {
  readonly id: string;
}

/** A route, a provider's name or the front of an ARN. */
const ROUTE = /^(.*\/|(?:anthropic|openai|google[\w-]*):)/;
const BEDROCK_PREFIX = /^(?:([a-z-]+)\.)?(?:anthropic\.|openai\.(?=gpt-\d))/;
/** `-v1`, `-v1:0`, or with provisioned throughput `-v1:0:200k`. On Vertex, `-v2` stands before the date. */
const PLATFORM_VERSION = /-v\d(:\d)?(:\d+[km])?(?=$|@)/;
/** Vertex's name for the current version, and those of OpenRouter's variants that leave the price alone. */
const VARIANT = /(@default|@latest|(:(beta|thinking|nitro|floor|online|exacto))+)$/;

/** Takes off what platforms and gateways put around an id. What is left is matched exactly, never by prefix. */
export function parseModelId(written: string): ParsedModelId {
  const full = written.trim().toLowerCase();
  const last = full.replace(ROUTE, '').replace(/\[1m\]$/, '');
  const bedrock = BEDROCK_PREFIX.exec(last);
  const bare = last.slice(bedrock?.[0].length ?? 0).replace(PLATFORM_VERSION, '');
  const name = bare.startsWith('claude') ? bare.replace(VARIANT, '') : bare;
  const id = name.replace(/-fast$/, '').replace('@', '-');
  const isBedrock = bedrock !== null || /^(bedrock\/|arn:[\w-]+:bedrock:)/.test(full);
  const isVertex = bare.includes('@') || /^vertex(_ai)?\/|publishers\/anthropic\//.test(full);
  return {
    id: id.startsWith('claude') ? inOwnSpelling(id) : id,
    platform: isBedrock ? 'bedrock' : isVertex ? 'vertex' : 'anthropic',
    isFast: name.endsWith('-fast'),
    // Without a prefix, Bedrock serves OpenAI's models from one region.
    isRegional:
      (bedrock?.[1] ?? (bedrock?.[0] === 'openai.' ? 'own' : 'global')) !== 'global' || isRegionalVertexPath(full),
  };
}

/** Whether a Vertex resource name or URL holds a location other than `global`. */
export function isRegionalVertexPath(path: string): boolean {
  return /\blocations\/(?!global\/)[\w-]+\/publishers\/anthropic\//i.test(path);
}

/**
 * Gateways write claude-sonnet-4.5 or claude-4.5-sonnet for claude-sonnet-4-5. Anthropic has put the version last since
 * Claude 4, so a date after the other order is the gateway's own.
 */
function inOwnSpelling(id: string): string {
  return id.replaceAll('.', '-').replace(/^claude-([4-9](?:-\d)?)-([a-z]+)(?:-\d{8})?$/, 'claude-$2-$1');
}

/** 5.6 for claude-opus-5-6, 3 for claude-3-haiku-20240307. */
export function generationOf(id: string): number | undefined {
  const match = /(?:^|-)(\d)(?:-(\d))?(?:-|$)/.exec(id);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : undefined;
}
