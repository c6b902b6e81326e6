import * as z from 'zod/mini';
import { baselineSchema } from '../baseline/baseline-file';
import { recipeSchema } from '../recipes/recipe-file';
import { RULES } from '../rules/registry';
import { configSchema } from './config';
import { probeFileSchema } from './probe-file';

/** By file name in `schemas/`. */
export function jsonSchemas(): Record<string, object> {
  const [config, probes, recipe, baseline] = [configSchema(), probeFileSchema(), recipeSchema(), baselineSchema()].map(
    (schema) => z.toJSONSchema(schema, { target: 'draft-7' }),
  );
  const rules = { ...(config?.properties?.rules as object), propertyNames: { enum: RULES.map(({ id }) => id) } };
  const lenient = { allowComments: true, allowTrailingCommas: true };
  return {
    'config.schema.json': { ...config, ...lenient, properties: { ...config?.properties, rules } },
    'probes.schema.json': { ...probes, ...lenient },
    'baseline.schema.json': { ...baseline, ...lenient },
    'recipe.schema.json': { ...recipe, ...lenient },
  };
}
