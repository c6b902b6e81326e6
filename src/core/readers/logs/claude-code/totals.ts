import { asObject, type StatedTotal } from '../../../transcript';
import { statedUsd, sumOf } from '../../dialects/counts';

/** What Claude Code's figures for each model come to. */
export function totalOfModels(usageByModel: unknown): Required<Omit<StatedTotal, 'gapText'>> {
  const models = Object.values(asObject(usageByModel)).map(asObject);
  const sum = (...keys: string[]): number => sumOf(...models.flatMap((model) => keys.map((key) => model[key])));
  return {
    promptTokens: sum('inputTokens', 'cacheReadInputTokens', 'cacheCreationInputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: statedUsd(models.map(({ costUSD }) => costUSD)) ?? 0,
  };
}
