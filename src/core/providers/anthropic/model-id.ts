import type { Model } from '../model';

export interface ParsedModelId extends Pick<Model, 'platform' | 'isFast' | 'isRegional'> {
  readonly id: string;
}

/** Takes off what platforms and gateways put around an id. What is left is matched exactly, never by prefix. */
export function parseModelId(written: string): ParsedModelId {
  const full = written.trim().toLowerCase();
  const last = full.replace(/^(.*\/|anthropic:)/, '').replace(/\[1m\]$/, '');
  const bedrock = /^(?:([a-z-]+)\.)?anthropic\./.exec(last);
  const bare = last.slice(bedrock?.[0].length ?? 0).replace(/-v\d(:\d)?(?=$|@)/, '');
  const id = bare.replace(/-fast$/, '').replace('@', '-');
  return {
    // Gateways write claude-sonnet-4.5 for claude-sonnet-4-5.
    id: id.startsWith('claude') ? id.replaceAll('.', '-') : id,
    platform: bedrock || full.startsWith('bedrock/') ? 'bedrock' : bare.includes('@') ? 'vertex' : 'anthropic',
    isFast: bare.endsWith('-fast'),
    isRegional: bedrock?.[1] !== undefined && bedrock[1] !== 'global',
  };
}

/** 5.6 for claude-opus-5-6, 3 for claude-3-haiku-20240307. */
export function generationOf(id: string): number | undefined {
  const match = /(?:^|-)(\d)(?:-(\d))?(?:-|$)/.exec(id);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : undefined;
}
