import { applyEdits, modify } from 'jsonc-parser';
import * as z from 'zod/mini';
import { migrateSpec, parsePolicy, PolicySpecError } from '../policies/spec';
import { Catalogue } from '../providers/catalogue';
import type { ModelOverride } from '../providers/model';
import type { Severity } from '../rules/finding';
import { RULES } from '../rules/registry';
import { described, type Fail, parseVersionedFile } from '../readers/versioned-file';

export const CONFIG_FILE_NAME = 'prefix-lens.config.json';
const VERSION = 1;

export interface Config {
  readonly include?: readonly string[];
  readonly exclude?: readonly string[];
  readonly prompts?: readonly string[];
  readonly defaultModel?: string;
  readonly fallbackModels?: readonly string[];
  readonly rules?: Readonly<Record<string, Severity | 'off'>>;
  readonly ignore?: Readonly<Record<string, readonly string[]>>;
  readonly models?: Readonly<Record<string, ModelOverride>>;
  readonly policies?: Readonly<Record<string, string>>;
}

export function configSchema(): z.ZodMiniType<Config> {
  const name = z.string().check(z.minLength(1));
  const names = z.array(name);
  const [amount, count] = [z.number().check(z.gte(0)), z.int().check(z.gte(0))];
  const price = z.strictObject({
    input: amount,
    output: amount,
    cacheWrite5m: amount,
    cacheWrite1h: amount,
    cacheRead: amount,
  });
  const model = z.strictObject({
    treatAs: described(z.optional(name), 'Take every fact from this catalogue model.'),
    price: described(z.optional(price), 'US dollars per million tokens.'),
    minimumTokens: described(z.optional(count), 'The smallest prefix that is cached.'),
    contextWindowTokens: z.optional(count),
  });
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal(VERSION),
    include: described(
      z.optional(names),
      'Patterns of the files to check in a folder. By default, all that look like transcripts or prompts.',
    ),
    exclude: described(z.optional(names), 'Files and folders to leave out, written as in .gitignore.'),
    prompts: described(z.optional(names), 'Patterns of plain text or Markdown files that are system prompts.'),
    defaultModel: described(z.optional(name), 'The model of requests and prompts that name none.'),
    fallbackModels: described(
      z.optional(names),
      'Other models that requests may be routed to. Their minimums are checked too.',
    ),
    rules: described(
      z.optional(z.record(z.string(), z.enum(['error', 'warning', 'info', 'off']))),
      'A severity by rule id.',
    ),
    ignore: described(
      z.optional(z.record(z.string(), names)),
      'By pattern, the rule ids to leave out for those files; "*" is all.',
    ),
    models: described(z.optional(z.record(z.string(), model)), "Facts by model id, in place of the catalogue's."),
    policies: described(
      z.optional(z.record(z.string(), name).check(z.overwrite(migrateSpecs))),
      'Names for policy specs.',
    ),
  });
}

function migrateSpecs(named: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(named).map(([name, spec]) => [name, migrateSpec(spec, named)]));
}

export function parseConfig(text: string): Config {
  return parseVersionedFile(text, configSchema(), VERSION, checkNames);
}

function checkNames({ rules = {}, ignore = {}, models = {}, policies = {} }: Config, fail: Fail): void {
  const ids = RULES.map(({ id }) => id);
  const noRule = `there is no such rule. Allowed: ${ids.join(', ')}.`;
  for (const id of Object.keys(rules)) if (!ids.includes(id)) fail(['rules', id], noRule);
  for (const [glob, listed] of Object.entries(ignore)) {
    const unknownIndex = listed.findIndex((id) => id !== '*' && !ids.includes(id));
    if (unknownIndex >= 0) fail(['ignore', glob, unknownIndex], noRule);
  }
  for (const [id, { treatAs }] of Object.entries(models)) {
    if (treatAs && !new Catalogue().resolve(treatAs).isListed)
      fail(['models', id, 'treatAs'], `${treatAs} is not in the catalogue.`);
  }
  for (const [name, spec] of Object.entries(policies)) {
    try {
      parsePolicy(spec, policies);
    } catch (error) {
      if (!(error instanceof PolicySpecError)) throw error;
      fail(['policies', name], error.message);
    }
  }
}

/** Sets one value in a settings file, or starts the file if `text` is undefined. The rest stays as it was written. */
export function withSetting(text: string | undefined, path: readonly (string | number)[], value: unknown): string {
  const current = text ?? `{\n  "version": ${VERSION}\n}\n`;
  return applyEdits(
    current,
    modify(current, [...path], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }),
  );
}
