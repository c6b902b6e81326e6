import type { Engine } from '../engine';
import { type Group, groupBy } from '../group-by';
import type { Step } from '../stepper/step';
import { learnTemplates, type Template } from '../templates/learn';
import { TemplateMatcher, textOfSpan } from '../templates/match';
import type { SentRequest } from '../templates/sample';
import { hasBody, type Request, textOf } from '../transcript';
import { finish } from '../work';

/** How much waits to be learnt from. Both bound memory. */
const MOST_WAITING = { requests: 200, tokens: 4_000_000 };
/** Bounds the time that traffic without any template can take. */
const MOST_LESSONS = 12;

/** A request's place in the sorting, which holds none of its text. Its template is known by `close` at the latest. */
export interface Sorted {
  template?: string;
  readonly conversation: number;
}

interface Waiting {
  readonly sent: SentRequest;
  readonly sorted: Sorted;
}

/** Names the template of each request of a stream: it learns from the first ones, and again from those that match none. */
export class TemplateSorter {
  private readonly names = new Map<string, string>();
  /** By name: the fixed parts of the system prompt. */
  private readonly fixedTexts = new Map<string | undefined, readonly string[]>();
  private matcher = new TemplateMatcher([]);
  private waiting: Waiting[] = [];
  private waitingTokens = 0;
  private conversations = 0;
  private lessons = 0;
  private engine: Engine | undefined;

  /** Undefined for a request that the log does not hold whole, or that a ready-made program sent. */
  add({ call, model, index, layout }: Step, parent: Sorted | undefined, engine: Engine): Sorted | undefined {
    if (!hasBody(call) || call.isRejected || call.isCountedElsewhere || call.client) return undefined;
    const { request } = call;
    const conversation = parent?.conversation ?? this.conversations++;
    const sorted = { conversation, template: this.templateOf(request, parent?.template) };
    if (sorted.template !== undefined || this.lessons >= MOST_LESSONS) return sorted;
    this.engine = engine;
    this.waiting.push({ sent: { request, model, list: 0, index, conversation, parent: undefined }, sorted });
    this.waitingTokens += layout.totalTokens;
    if (this.waiting.length >= MOST_WAITING.requests || this.waitingTokens >= MOST_WAITING.tokens) this.learn();
    return sorted;
  }

  close(): void {
    // One request alone would pass for a template.
    if (this.waiting.length > 1) this.learn();
  }

  /** Matching hashes the whole prompt. To see that a conversation keeps its template, finding the fixed text will do. */
  private templateOf(request: Request, before: string | undefined): string | undefined {
    const fixed = this.fixedTexts.get(before) ?? [];
    const isKept =
      fixed.length > 0 && fixed.every((text) => request.system.some((block) => textOf(block).includes(text)));
    return isKept ? before : this.names.get(this.matcher.match(request)?.fingerprint ?? '');
  }

  private learn(): void {
    const { waiting, engine } = this;
    if (!engine) return;
    const requests = waiting.map(({ sent }) => sent);
    const earlier = new Map(this.names);
    for (const template of finish(learnTemplates(requests, engine.meter))) {
      const name = this.nameFor(template, earlier);
      this.names.set(template.fingerprint, name);
      this.fixedTexts.set(name, fixedTextsOf(template));
      for (const { sent, sorted } of waiting) if (template.requests.has(sent)) sorted.template = name;
    }
    this.matcher = new TemplateMatcher(this.names.keys());
    // A rare prompt may meet its like later.
    this.waiting = waiting.filter(({ sorted }) => sorted.template === undefined).slice(-MOST_WAITING.requests / 10);
    this.waitingTokens = 0;
    this.lessons++;
  }

  /** An opening sample may take a section for fixed that changes later, and a prompt may be edited. Both keep their row. */
  private nameFor({ name, requests }: Template, earlier: ReadonlyMap<string, string>): string {
    const [sent] = requests.keys();
    const resembled = sent && earlier.get(this.matcher.resembled(sent.request) ?? '');
    if (resembled?.startsWith(name)) return resembled;
    const taken = new Set(this.names.values());
    let distinct = name;
    for (let number = 2; taken.has(distinct); number++) distinct = `${name} (${number})`;
    return distinct;
  }
}

function fixedTextsOf({ print, requests }: Template): string[] {
  const [match = []] = requests.values();
  return print.sections.flatMap(({ place, fixed }, index) =>
    fixed && place === 'system' ? (match[index] ?? []).map(textOfSpan) : [],
  );
}

/** Sorts steps that are all at hand, into one result for each. */
export function sortSteps(
  steps: readonly Step[],
  sorter: TemplateSorter,
  engine: Engine,
): Map<number, Sorted | undefined> {
  const byIndex = new Map<number, Sorted | undefined>();
  for (const step of steps)
    byIndex.set(step.index, sorter.add(step, byIndex.get(step.link?.parentIndex ?? -1), engine));
  return byIndex;
}

/** The steps of each template by its name, and under undefined those that have none. */
export function stepsByTemplate<Each extends Step>(
  steps: readonly Each[],
  engine: Engine,
): Map<string | undefined, Group<Each>> {
  const sorter = new TemplateSorter();
  const sorted = sortSteps(steps, sorter, engine);
  sorter.close();
  return groupBy(steps, ({ index }) => sorted.get(index)?.template);
}
