import type { Recipe, RecipeStep } from '../../core/recipes/recipe-file';
import type { PolicyStep } from '../../core/policies/policy';
import { parsePolicy } from '../../core/policies/spec';
import { formatUsd, listOf } from '../../core/wording';
import { LANGUAGES, oneLine } from './code/lines';
import type { LoggedPrompt } from './code/logged-prompts';
import { type CodeOptions, fingerprintsIn, programOf } from './code/program';

export const SHIPPING_WAYS = [...LANGUAGES, 'sdk', 'fetch', 'record', 'edits', 'guard'] as const;

const INSTALLING =
  'The middleware and the commands need the prefix-lens package, which is on no registry. Run "npm pack" in a checkout of Prefix Lens, and "npm install" with the path of that .tgz file in your project.';

export interface ShippingWay {
  readonly id: (typeof SHIPPING_WAYS)[number];
  readonly title: string;
  readonly language: 'typescript' | 'python' | 'text' | 'shell';
  readonly code: string;
  /** What this way leaves for the user to do, or what else they need to know. */
  readonly note?: string;
  /** How to get the package, for a way that needs it. */
  readonly install?: string;
}

/** How do I ship this recipe? `recipeFile` is its name as the application will open it. */
export function shippingOf(
  recipe: Pick<Recipe, 'steps' | 'templates'>,
  recipeFile: string,
  options?: CodeOptions,
): ShippingWay[] {
  const { steps } = recipe;
  if (steps.length === 0) return [];
  const edits: ShippingWay = {
    id: 'edits',
    title: 'By hand',
    language: 'text',
    code: steps.map((step, index) => editOf(step, index) + sectionNamesOf(step, options)).join('\n'),
  };
  if (steps.every(({ appliedBy }) => appliedBy === 'user')) return [edits];
  const middleware = `recipeMiddleware(${quoted(recipeFile)})`;
  const note = leftToDo(steps.filter(({ appliedBy }) => appliedBy === 'user'));
  const sdk = `import Anthropic from '@anthropic-ai/sdk';
import { recipeMiddleware } from 'prefix-lens';

const client = new Anthropic({ middleware: [${middleware}] });
`;
  const wrapper = `import { recipeMiddleware, wrapFetch } from 'prefix-lens';

const fetch = wrapFetch([${middleware}]);

// The AI SDK:  createAnthropic({ fetch })
// LangChain:   new ChatAnthropic({ model, clientOptions: { fetch } })
`;
  const guard = `# Once, with the recipe in place. Commit the baseline: it holds no prompt text.
rm -f run.jsonl && prefix-lens record --out run.jsonl -- npm run scenario
prefix-lens check run.jsonl --save-baseline cache-baseline.json

# In CI. It fails, and names the cause, when a prompt is larger or less well cached.
rm -f run.jsonl && prefix-lens record --out run.jsonl -- npm run scenario
prefix-lens check run.jsonl --baseline cache-baseline.json
`;
  const trial = `prefix-lens record --recipe ${shellWord(recipeFile)} --out trial.jsonl -- python app.py

# For an OpenAI client, add: --env OPENAI_BASE_URL --upstream https://api.openai.com/v1
`;
  const install = INSTALLING;
  return [
    ...codeWaysOf(recipe, options),
    { id: 'sdk', title: 'Anthropic SDK', language: 'typescript', code: sdk, note, install },
    { id: 'fetch', title: 'AI SDK, LangChain and others', language: 'typescript', code: wrapper, note, install },
    { id: 'record', title: 'Try it in any language', language: 'shell', code: trial, note, install },
    edits,
    {
      id: 'guard',
      title: 'Guard it in CI',
      language: 'shell',
      code: guard,
      install,
      note: 'In place of "npm run scenario", put a command that takes your application through a typical conversation.',
    },
  ];
}

function codeWaysOf(recipe: Pick<Recipe, 'steps' | 'templates'>, options?: CodeOptions): ShippingWay[] {
  const program = programOf(recipe, options);
  if (!program) return [];
  const [titles, note] = [{ typescript: 'TypeScript', python: 'Python' }, leftToDo(program.left)];
  return LANGUAGES.map((language) => ({
    id: language,
    title: titles[language],
    language,
    code: program[language],
    note,
  }));
}

function leftToDo(steps: readonly RecipeStep[]): string | undefined {
  if (steps.length === 0) return undefined;
  return `This code leaves out ${listOf(steps.map(({ title }) => `"${title}"`))}. To get the whole saving, make that change by hand.`;
}

function editOf({ title, spec, detail, savingUsd, dropsContent }: RecipeStep, index: number): string {
  const facts = [
    savingUsd && savingUsd > 0 && `saves ${formatUsd(savingUsd)} on the replayed traffic`,
    dropsContent && 'drops content',
  ].filter(Boolean);
  const how = detail ?? parsePolicy(spec).steps.map(describe).join('\n');
  const lines = how.split('\n').map((line) => `   ${line}\n`);
  return `${index + 1}. ${oneLine(title)}${facts.length > 0 ? ` (${facts.join('; ')})` : ''}\n${lines.join('')}`;
}

/** A recipe holds no names, so its steps go by numbers. */
function sectionNamesOf(step: RecipeStep, { logged = [] }: CodeOptions = {}): string {
  const scope = fingerprintsIn({ steps: [step] });
  const namesIn = ({ name, sections }: LoggedPrompt): string[] => [
    `This is for the prompt "${name}".`,
    ...(/\bsections? \d/.test(step.detail ?? '') ? sections : []).flatMap((section, index) =>
      section ? `Section ${index + 1} is "${section.name}".` : [],
    ),
  ];
  const own = logged.filter(({ fingerprint, name }) => name !== undefined && scope.includes(fingerprint));
  return own.map((prompt) => `   ${oneLine(namesIn(prompt).join(' '))}\n`).join('');
}

function describe({ definition, values }: PolicyStep): string {
  const settings = Object.entries(definition.options)
    .filter(([key]) => values[key] !== '' && values[key] !== 'off')
    .filter(([key]) => !key.endsWith('Blocks') || values[key.replace(/Blocks$/, '')] !== 'off')
    .map(([key, { description }]) => `- ${description}: ${values[key]}`);
  return [definition.description, ...settings].join('\n');
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

function quoted(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}
