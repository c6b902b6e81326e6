// The tools for coding agents. The MCP server and the editor both serve these, and add nothing to them.
import * as z from 'zod/mini';
import { described } from '../../core/readers/versioned-file';
import { messageOf } from '../errors';
import { FileError, inFile } from '../files/file-error';
import { type Host, isStdin } from '../host';
import type { Watch } from '../watch';
import { Workspace } from '../workspace';
import { type Answer, type Asking, pageOf, withQuotingNote } from './answer';
import { checkPath } from './check';
import { showContext } from './context';
import { explainMisses } from './misses';
import { quoted, Refusal } from './quoting';
import { recommendRecipe } from './recipe';

export interface ToolDescription {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  /** A JSON Schema. */
  readonly inputSchema: Record<string, unknown>;
}

export interface ToolCall {
  readonly name: string;
  readonly input: unknown;
  /** Absolute. The host must let nothing outside them be read. */
  readonly folders: readonly string[];
}

export interface ToolResult {
  readonly text: string;
  readonly isError: boolean;
}

interface Tool extends Omit<ToolDescription, 'inputSchema'> {
  readonly schema: z.ZodMiniType;
  readonly answer: (asking: Asking, input: never) => Promise<Answer>;
}

const LOGS = 'A log of requests, or a folder of logs.';
const page = z.optional(described(z.number().check(z.multipleOf(1), z.gte(1)), 'From 1.'));

const TOOLS: readonly Tool[] = [
  {
    name: 'explain_misses',
    title: 'Explain Cache Misses',
    description:
      'Explains why requests to Claude missed the prompt cache: each cause with its cost, its remedy, its line in the log and the string in source that produced the change.',
    schema: z.strictObject({ path: described(z.string(), LOGS), page }),
    answer: explainMisses,
  },
  {
    name: 'show_context',
    title: 'Show What Fills the Context',
    description:
      'Shows what fills the context of logged requests, such as tools, prompts and results, and what each part cost.',
    schema: z.strictObject({
      path: described(z.string(), LOGS),
      request: z.optional(described(z.number().check(z.multipleOf(1), z.gte(0)), 'From 0. By default, the last.')),
      page,
    }),
    answer: showContext,
  },
  {
    name: 'recommend_recipe',
    title: 'Recommend a Recipe',
    description:
      'Recommends the changes to caching and trimming that save the most, each priced by replaying logged requests.',
    schema: z.strictObject({
      path: described(z.string(), LOGS),
      lossless: z.optional(described(z.boolean(), 'Allow no step that drops content or changes the model.')),
      page,
    }),
    answer: recommendRecipe,
  },
  {
    name: 'check',
    title: 'Check a File or an Edit',
    description:
      'Finds prompt-cache faults and invalid requests in TypeScript, Python, prompt files and request bodies. Give old_text and new_text to learn what an edit would cost before making it.',
    schema: z.strictObject({
      path: described(z.string(), 'A file or a folder.'),
      old_text: z.optional(described(z.string().check(z.minLength(1)), 'Text that occurs once in the file.')),
      new_text: z.optional(described(z.string(), 'What would replace it. Nothing is written.')),
      base: z.optional(described(z.string(), 'A git revision, such as HEAD, to price the changes since.')),
      page,
    }),
    answer: checkPath,
  },
];

export function describeTools(): ToolDescription[] {
  return TOOLS.map(({ name, title, description, schema }) => {
    const { $schema: _dialect, ...inputSchema } = z.toJSONSchema(schema);
    return { name, title, description, inputSchema };
  });
}

/** A failure is an answer too, since the agent can often mend it. Only a cancellation throws. */
export async function callTool(host: Host, { name, input, folders }: ToolCall, watch: Watch = {}): Promise<ToolResult> {
  try {
    const tool = TOOLS.find((each) => each.name === name);
    if (!tool) throw new Refusal(`There is no tool ${quoted(name)}.`);
    const parsed = z.safeParse(tool.schema, input);
    if (!parsed.success)
      throw new Refusal(`The input does not fit the tool's schema. ${quoted(z.prettifyError(parsed.error))}`);
    const { path, page: wanted = 1 } = parsed.data as { path: string; page?: number };
    const asking = { workspace: new Workspace(host), folders, path: await pathAmong(host, folders, path), watch };
    return { text: await pageOf(asking, await tool.answer(asking, parsed.data as never), wanted), isError: false };
  } catch (error) {
    watch.signal?.throwIfAborted();
    const cause = error instanceof FileError ? error.cause : error;
    const text = cause instanceof Refusal ? cause.message : `There is no answer: ${quoted(messageOf(error))}`;
    return { text: withQuotingNote(text), isError: true };
  }
}

/** A relative path means the first folder that holds it. */
async function pathAmong({ files }: Host, folders: readonly string[], path: string): Promise<string> {
  if (isStdin(path)) throw new Refusal('Standard input cannot be read here. Name a file.');
  const candidates = folders.map((folder) => files.paths.resolve(folder, path));
  const found = candidates.find((candidate) => files.exists(candidate)) ?? candidates[0];
  if (found === undefined) throw new Refusal('No folder is open, so there is nothing that the tools may read.');
  // Throws if it is missing or out of bounds, before a configuration is looked for above it.
  await inFile(found, () => files.isFolder(found));
  return found;
}
