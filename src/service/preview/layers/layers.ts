import { BEST_CASE_REPLAY_TEXT } from '../../../core/providers/best-case';
import { isBestCase } from '../../../core/providers/registry';
import type { Recommendation } from '../../../core/recipes/recommend';
import { createRenderer, type RenderedRequest } from '../../../core/replay/render';
import type { Replay, ReplayStep } from '../../../core/replay/replay';
import { clientOf } from '../../../core/replay/sender';
import { costOf, termsOf } from '../../../core/stepper/bill';
import type { Step } from '../../../core/stepper/step';
import { changesOf } from '../../../core/templates/changes';
import type { Template } from '../../../core/templates/learn';
import { type Match, textOfSpans } from '../../../core/templates/match';
import { type SentRequest, spread } from '../../../core/templates/sample';
import { NO_USAGE, textOf, type Usage } from '../../../core/transcript';
import { chainHash, type Hash } from '../../../core/transcript/hash';
import { formatCount } from '../../../core/wording';
import { asPart, type Work } from '../../../core/work';
import { drive } from '../../drive';
import type { Watch } from '../../watch';
import { AS_RECORDED } from '../as-recorded';
import type { Preview } from '../preview';
import { recommendationOf } from '../recommend';
import { type BandKey, type Piece, piecesOf, piecesOfPromptFile } from './pieces';
import { type Description, Tally } from './tally';
import type { ExampleSide, LayersExample, LayersPicture, LayersView, Rhythm, Stack } from './views';

/** The requests of one template, or those of none, in the order in which they started. */
interface Group {
  readonly name: string;
  readonly sections: Template['sections'];
  readonly requests: readonly { readonly index: number; readonly sent?: SentRequest; readonly match: Match }[];
}

const NAMES = {
  tools: 'Tools',
  system: 'System prompt',
  unlogged: 'Tools and system prompt',
  history: 'Earlier messages',
  latest: 'Newest message',
  opening: 'Fixed text',
  filled: 'From the first variable on',
} as const;
const MEASURED_REQUESTS = 24;
const MOST_SHOWN_CHARACTERS = 50_000;

/** One template as sent and under Overview's recipe. Without a name that the file has, the most used one. */
export async function layersOf(
  preview: Preview,
  { template }: { template?: string },
  watch: Watch,
): Promise<LayersView> {
  const { groups, group, runs, recommendation } = await subjectOf(preview, template, watch);
  const stacks: Stack[] = [];
  for (const [at, run] of runs.entries())
    stacks.push(await drive(asPart(stackOf(preview, group, run), at, runs.length), preview.host, watch));
  const [sent, advised] = stacks as [Stack, Stack?];
  const { steps } = preview.traffic.analysis;
  const continuing = group.requests.filter(({ index }) => steps[index]?.link);
  // One from the middle of a conversation shows the history, and a cache that is warm.
  const examples = continuing.length > 0 ? continuing : group.requests;
  const exampleIndex = examples[examples.length >> 1]?.index ?? preview.lastIndex;
  return {
    templates: groups.map(({ name, requests }) => ({ name, requests: requests.length })),
    name: group.name,
    picture: { requests: group.requests.length, sent, advised, prices: pricesOf(steps[exampleIndex] as Step, runs) },
    note: noteOf(preview, group, recommendation),
    exampleIndex,
  };
}

/** One request of that template, with its text. */
export async function layersExampleOf(
  preview: Preview,
  { template, index }: { template?: string; index: number },
  watch: Watch,
): Promise<LayersExample> {
  const { group, runs } = await subjectOf(preview, template, watch);
  const request = group.requests.find((each) => each.index === index) ?? (group.requests[0] as Group['requests'][0]);
  const [sent, advised] = runs.map((run): ExampleSide => {
    const rendered = createRenderer(preview.traffic, run.policy, run.options)(request.index);
    const pieces = cutterOf(preview, group)(rendered, request.match);
    const tally = new Tally();
    tally.add(rendered, (run.steps[request.index] as ReplayStep).usage, pieces);
    return { stack: tally.stack((key) => describe(preview, group, key, 'unknown')), texts: textsOf(pieces) };
  }) as [ExampleSide, ExampleSide?];
  return { index: request.index, sent, advised };
}

async function subjectOf(
  preview: Preview,
  name: string | undefined,
  watch: Watch,
): Promise<{ groups: Group[]; group: Group; runs: Replay[]; recommendation: Recommendation }> {
  const recommendation = await recommendationOf(preview, { withTrims: false }, watch);
  const { spec, steps } = recommendation.recipe;
  const groups = groupsOf(preview, recommendation.templates);
  const group = groups.find((each) => each.name === name) ?? groups[0];
  if (!group) throw new Error('This file holds no request that the API took.');
  const runs = [await preview.replay(AS_RECORDED, watch)];
  if (steps.some(({ template = group.name }) => template === group.name))
    runs.push(await preview.replay({ ...AS_RECORDED, spec }, watch));
  return { groups, group, runs, recommendation };
}

function groupsOf({ traffic: { order, analysis } }: Preview, templates: readonly Template[]): Group[] {
  const groups = templates.map(({ name, sections, requests }) => ({
    name,
    sections,
    requests: [...requests].map(([sent, match]) => ({ index: sent.index, sent, match })),
  }));
  const taken = new Set(groups.flatMap(({ requests }) => requests.map(({ index }) => index)));
  const rest = order
    .filter((index) => !taken.has(index) && !analysis.steps[index]?.call.isCountedElsewhere)
    .map((index) => ({ index, match: [] }));
  const others = {
    name: groups.length > 0 ? 'Requests of no template' : 'The whole file',
    sections: [],
    requests: rest,
  };
  return rest.length > 0 ? [...groups, others] : groups;
}

function* stackOf(preview: Preview, group: Group, run: Replay): Work<Stack> {
  const render = createRenderer(preview.traffic, run.policy, run.options);
  const [tally, cut, toolHashes] = [new Tally(), cutterOf(preview, group), new Map<SentRequest, Hash>()];
  for (const [done, { index, sent, match }] of group.requests.entries()) {
    const rendered = render(index);
    tally.add(rendered, (run.steps[index] as ReplayStep).usage, cut(rendered, match));
    if (sent) toolHashes.set(sent, toolsHashOf(rendered));
    yield done / group.requests.length;
  }
  // A repair can steady the tools, so each side has its own answer.
  const tools = toolHashes.size > 0 ? changesOf(toolHashes) : 'unknown';
  return tally.stack((key) => describe(preview, group, key, tools));
}

function toolsHashOf({ call }: RenderedRequest): Hash {
  return call.request.tools.reduce((hash, tool) => chainHash(hash, tool.hash), 0);
}

function cutterOf({ transcript }: Preview, group: Group): (rendered: RenderedRequest, match: Match) => Piece[] {
  const densities = densitiesOf(group);
  return ({ layout }, match) =>
    transcript.kind === 'prompt' ? piecesOfPromptFile(layout) : piecesOf(layout, match, densities);
}

function densitiesOf({ sections, requests }: Group): number[] {
  const few = spread(requests, MEASURED_REQUESTS);
  return sections.map(({ tokens }, section) => {
    const characters = few.reduce((sum, { match }) => sum + textOfSpans(match[section] ?? []).length, 0);
    return (tokens * few.length) / (characters || 1);
  });
}

/** A lone request is shown as a series that repeats its prompt, which is no sign that the prompt never changes. */
function showsChanges({ transcript }: Preview, { requests }: Group): boolean {
  return transcript.kind === 'log' && requests.length > 1;
}

function describe(preview: Preview, group: Group, key: BandKey, tools: Rhythm): Description {
  const isOneConversation = group.requests.every(
    ({ sent }) => sent?.conversation === group.requests[0]?.sent?.conversation,
  );
  const known = (rhythm: Rhythm): Rhythm => {
    if (!showsChanges(preview, group)) return 'unknown';
    return isOneConversation && rhythm === 'by-conversation' ? 'rarely' : rhythm;
  };
  if (typeof key === 'number') {
    const { name, changes, variety } = group.sections[key] as Template['sections'][number];
    return { name, number: key + 1, rhythm: known(changes), variety };
  }
  const rhythms: Partial<Record<BandKey, Rhythm>> = { tools: known(tools), history: 'grows', latest: 'by-call' };
  return { name: NAMES[key], rhythm: rhythms[key] ?? 'unknown' };
}

function textsOf(pieces: readonly Piece[]): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const { key, slot, text } of pieces) {
    const { block, role } = slot;
    if (block.type === 'overhead') continue;
    const own = text ?? (block.type === 'tool' ? JSON.stringify(block.data) : textOf(block));
    const line = typeof key === 'string' && role ? `${role}: ${own}` : own.replace(/^\s*\n/, '');
    texts[key] = texts[key] === undefined ? line : `${texts[key]}\n${line}`;
  }
  const shown = (text: string): string =>
    text.length > MOST_SHOWN_CHARACTERS
      ? `${text.slice(0, MOST_SHOWN_CHARACTERS)}\n… and ${formatCount(text.length - MOST_SHOWN_CHARACTERS)} more characters`
      : text;
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, shown(text)]));
}

function pricesOf({ model, call }: Step, runs: readonly Replay[]): LayersPicture['prices'] {
  const usdOf = (kind: keyof Usage): number => costOf(model, { ...NO_USAGE, [kind]: 1 }, termsOf(call))?.input ?? 0;
  const plain = usdOf('input');
  const writes = (['cacheWrite5m', 'cacheWrite1h'] as const).filter((kind) =>
    runs.some(({ usage }) => usage[kind] > 0),
  );
  if (plain === 0) return undefined;
  return { read: usdOf('cacheRead') / plain, written: [...new Set(writes.map((kind) => usdOf(kind) / plain))] };
}

function noteOf(preview: Preview, group: Group, { recipe }: Recommendation): string | undefined {
  const client = clientOf(preview.traffic);
  if (client)
    return `${client.name} builds this prompt, so you cannot reorder it. Overview lists the settings and habits that you can change.`;
  if (preview.transcript.kind === 'prompt')
    return 'A prompt file has no breakpoint, so one is assumed after its fixed text. Record a log of your application to see its layers.';
  if (!showsChanges(preview, group)) {
    const { length } = group.requests;
    const series =
      length > 1 ? `This file is one request, shown with the ${formatCount(length - 1)} that led to it. ` : '';
    return `${series}One request cannot show how often each part changes. Record a log of your application to see its layers.`;
  }
  if (group.sections.length === 0)
    return 'These requests share no prompt text that the log shows, so there are no sections.';
  if (recipe.verdict === 'price-unknown') return recipe.headline;
  const models = group.requests.map(({ sent }) => sent?.model);
  return models.some((model) => model && isBestCase(model)) ? BEST_CASE_REPLAY_TEXT : undefined;
}
