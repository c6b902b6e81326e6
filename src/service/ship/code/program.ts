// A module with one function for each template of a recipe.
import type { PolicyStep } from '../../../core/policies/policy';
import { fingerprintsOf, parsePolicy } from '../../../core/policies/spec';
import type { Recipe, RecipeStep } from '../../../core/recipes/recipe-file';
import { CHANGES_TEXTS } from '../../../core/templates/changes';
import { parseFingerprint, promptKeyOf } from '../../../core/templates/fingerprint';
import { formatCount } from '../../../core/wording';
import { type Api, SPELLINGS } from './apis';
import { builderLinesOf, hasCode, isArranged, planOf } from './builder';
import { comment, type Language, type Lines, lines, type Name, nameOf, wordsOf } from './lines';
import type { LoggedPrompt } from './logged-prompts';
import type { Prompt, Section } from './prompt';

export interface CodeOptions {
  readonly logged?: readonly LoggedPrompt[];
  /** For the templates that no log shows. */
  readonly api?: Api;
}

export interface Program extends Readonly<Record<Language, string>> {
  /** The steps that some function leaves out. */
  readonly left: readonly RecipeStep[];
  /** The names in the code. A function without sections takes the request alone. */
  readonly functions: readonly {
    readonly fingerprint: string;
    readonly name: Name;
    readonly sections: readonly Name[];
  }[];
}

type Steps = Pick<Recipe, 'steps' | 'templates'>;

export function fingerprintsIn({ steps }: Pick<Recipe, 'steps'>): string[] {
  return [...new Set(steps.flatMap(({ spec }) => parsePolicy(spec).steps.flatMap(fingerprintsOf)))];
}

/** Undefined if no step of any template has a code form. */
export function programOf(recipe: Steps, options: CodeOptions = {}): Program | undefined {
  const fingerprints = firstLayoutsIn(recipe);
  const [done, left, taken] = [new Set<RecipeStep>(), new Set<RecipeStep>(), new Set<string>()];
  const functions = fingerprints.flatMap((fingerprint, at) => {
    const logged = options.logged?.find((each) => each.fingerprint === fingerprint);
    const own = recipe.steps.filter((step) => [fingerprint, undefined].includes(scopeOf(step, fingerprint)));
    const steps: PolicyStep[] = [];
    const missing = own.filter((step) => {
      const parts = parsePolicy(step.spec).steps.filter(({ definition }) => definition.name !== 'as-recorded');
      const isRepeat = ({ definition }: PolicyStep): boolean => steps.some((each) => each.definition === definition);
      const fits =
        logged?.api !== null && step.appliedBy === 'library' && parts.every((part) => hasCode(part) && !isRepeat(part));
      if (fits) steps.push(...parts);
      (fits ? done : left).add(step);
      return !fits;
    });
    if (steps.length === 0) return [];
    const prompt = promptOf(fingerprint, recipe, logged, options.api);
    const words = fingerprints.length === 1 ? [] : distinct(wordsOf(logged?.name ?? ''), ['prompt', at + 1], taken);
    const name = nameOf(['build', ...words, 'request']);
    const sections = isArranged(planOf(steps)) ? prompt.sections : [];
    const code = functionOf(name, sections, builderLinesOf(steps, prompt), [
      `Builds a request of ${logged?.name ? JSON.stringify(logged.name) : `prompt-${at + 1}`} for ${prompt.spelling.title}. Pass the result to ${prompt.spelling.call}.`,
      requestText(sections),
      ...missing.map(({ title }) => `Not done here: ${title}.`),
    ]);
    return { fingerprint, name, sections: sections.map(({ key }) => key), code };
  });
  if (functions.length === 0) return undefined;
  const unplaced = recipe.steps.filter(
    (step) =>
      !done.has(step) &&
      !functions.some(({ fingerprint }) => [fingerprint, undefined].includes(scopeOf(step, fingerprint))),
  );
  const notes = unplaced.map(({ title }) => comment(`Not done here: ${title}.`));
  const codes = functions.map(({ code }) => code);
  return {
    typescript: moduleOf(codes, notes, 'typescript'),
    python: moduleOf(codes, notes, 'python'),
    left: recipe.steps.filter((step) => left.has(step) || unplaced.includes(step)),
    functions,
  };
}

/** A step that was learnt under an earlier one knows the prompt only as that leaves it, and no caller has that. */
function firstLayoutsIn(recipe: Steps): string[] {
  const arranged = recipe.steps.flatMap(({ spec }) =>
    parsePolicy(spec).steps.flatMap((step) => (step.values.order ? fingerprintsOf(step) : [])),
  );
  return fingerprintsIn(recipe).filter(
    (fingerprint) =>
      (arranged.find((each) => promptKeyOf(each) === promptKeyOf(fingerprint)) ?? fingerprint) === fingerprint,
  );
}

/** This fingerprint if the step names it, another if it names only others, and undefined if it is for all requests. */
function scopeOf(step: RecipeStep, fingerprint: string): string | undefined {
  const scope = fingerprintsIn({ steps: [step] });
  return scope.includes(fingerprint) ? fingerprint : scope[0];
}

function distinct(words: string[], otherwise: (string | number)[], taken: Set<string>): (string | number)[] {
  const chosen =
    words.length === 0 || taken.has(words.join('')) || words.join('').startsWith(`${otherwise[0]}${otherwise[1]}`)
      ? otherwise
      : words;
  while (taken.has(chosen.join(''))) chosen.push('again');
  taken.add(chosen.join(''));
  return chosen;
}

function promptOf(
  fingerprint: string,
  { templates }: Steps,
  logged: LoggedPrompt | undefined,
  given: Api | undefined,
): Prompt {
  const template = templates?.find((each) => each.fingerprint === fingerprint);
  const api = logged?.api ?? given ?? (template?.api === 'gemini' ? undefined : template?.api) ?? 'anthropic';
  const saved = template?.sections;
  const taken = new Set<string>();
  const sections = (parseFingerprint(fingerprint)?.sections ?? []).map(({ place }, at): Section => {
    const [name = '', facts] = [logged?.sections[at]?.name, saved?.[at] ?? logged?.sections[at]];
    const rate = facts?.changes === 'never' ? ['fixed'] : (facts?.changes.split('-') ?? []);
    const about = facts && `${CHANGES_TEXTS[facts.changes]}, about ${formatCount(facts.tokens)} tokens`;
    return {
      key: nameOf(distinct(name === 'changing text' ? [] : wordsOf(name), ['section', at + 1, ...rate], taken)),
      place,
      isStamp: facts?.isStamp ?? false,
      description: [name && JSON.stringify(name), about].filter(Boolean).join(': ') || `Section ${at + 1}`,
    };
  });
  return {
    api,
    spelling: SPELLINGS[api],
    fingerprint,
    takesSystemMessage: api !== 'anthropic' || (logged?.takesSystemMessage ?? template?.takesSystemMessage ?? false),
    systemRole: logged?.systemRole ?? SPELLINGS[api].systemRole,
    hasBlocks: logged?.hasBlocks ?? sections.some(({ place }) => place === 'message'),
    sections,
  };
}

function requestText(sections: readonly Section[]): string {
  const built = [
    sections.some(({ place }) => place === 'system') && 'the system prompt',
    sections.some(({ place }) => place === 'message') && 'the first message',
  ].filter(Boolean);
  return built.length === 0
    ? '"request" is the request as you send it today.'
    : `"request" is all that you send today except ${built.join(' and ')}, which these sections make up. Each runs up to the next, and may hold further headings:`;
}

function functionOf(name: Name, sections: readonly Section[], body: readonly Lines[], about: readonly string[]): Lines {
  const textOf = (own: readonly Lines[], language: Language, indent = ''): string =>
    own
      .map((each) => each[language])
      .join('\n')
      .replace(/^(?=.)/gm, indent);
  const takesBlocks = body.some(({ typescript }) => typescript.includes('addBlocks('));
  const fields = sections.map(({ key, description }) => {
    const note = comment(description);
    return lines(
      `${key.typescript}: string${takesBlocks ? ' | Json[]' : ''}; ${note.typescript}`,
      `#   ${key.python}: ${note.python.slice(2)}`,
    );
  });
  const heading = about.map(comment);
  const parameters =
    fields.length > 0
      ? `\n  sections: {\n${textOf(fields, 'typescript', '    ')}\n  },\n  request: Body,\n`
      : 'request: Body';
  return lines(
    `${textOf(heading, 'typescript')}\nexport function ${name.typescript}<Body extends object>(${parameters}): Body {\n${textOf(body, 'typescript', '  ')}\n}`,
    `${textOf([...heading, ...fields], 'python')}\ndef ${name.python}(${fields.length > 0 ? 'sections, ' : ''}request):\n${textOf(body, 'python', '    ')}`,
    ...body.flatMap(({ helpers }) => helpers),
  );
}

function moduleOf(functions: readonly Lines[], notes: readonly Lines[], language: Language): string {
  const withHelpers = (each: Lines): Lines[] => [each, ...each.helpers.flatMap(withHelpers)];
  const all = new Set([...functions, ...functions.flatMap(withHelpers)]);
  const code = [...all].map((each) => each[language]).filter(Boolean);
  const imports = ['json', 're'].filter((name) => code.some((text) => text.includes(` ${name}.`)));
  // Python reads an encoding from a comment in the first two lines, so none of the user's words stand there.
  const opening =
    language === 'python'
      ? ['# Written by prefix-lens ship.', '', ...imports.map((name) => `import ${name}`), '']
      : ['type Json = Record<string, any>;', ''];
  const head = [...opening, ...notes.map((note) => note[language])].join('\n').trimEnd();
  return `${[head, ...code].join(language === 'python' ? '\n\n\n' : '\n\n')}\n`;
}
