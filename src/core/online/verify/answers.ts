import { asArray, asObject, asString, type JsonObject, type Request, without } from '../../transcript';
import { countOf } from '../../wording';

const FEWEST_CASES = 20;
const MOST_CHANCE = 0.05;

export interface ShownReply {
  readonly text: string;
  /** The names of the tools that it called, sorted. None was run. */
  readonly tools: readonly string[];
  readonly stopReason: string;
}

export interface AnswerCase {
  readonly conversation: number;
  readonly turn: number;
  readonly first: ShownReply;
  /** To the same request, sent again. */
  readonly control: ShownReply;
  readonly recipe: ShownReply;
  readonly controlDiffers: boolean;
  readonly recipeDiffers: boolean;
}

export interface AnswerComparison {
  readonly verdict: 'differs' | 'no-difference-seen' | 'too-few';
  readonly sentence: string;
  readonly controlDifferences: number;
  readonly recipeDifferences: number;
  readonly cases: readonly AnswerCase[];
}

/** All that the model is shown, which breakpoints are not part of. */
export function readingOf({ model, tools, system, history, params }: Request): string {
  const hashes = [tools, system].map((blocks) => blocks.map(({ hash }) => hash));
  return JSON.stringify([model, hashes, history?.hash, without(params, 'cache_control')]);
}

export function shownReplyOf(response: JsonObject): ShownReply {
  const blocks = asArray(response.content).map(asObject);
  const tools = blocks.flatMap(({ type, name }) => (type === 'tool_use' ? (asString(name) ?? []) : []));
  const lines = blocks.flatMap(({ type, text, name, input }) =>
    type === 'tool_use' ? `${asString(name)}(${JSON.stringify(input)})` : (asString(text) ?? []),
  );
  return {
    text: lines.join('\n'),
    tools: [...new Set(tools)].sort(),
    stopReason: asString(response.stop_reason) ?? '',
  };
}

export function actsOtherwise(one: ShownReply, other: ShownReply): boolean {
  return one.stopReason !== other.stopReason || one.tools.join() !== other.tools.join();
}

/** How often a fair coin gives at least this many heads. */
function chanceOf(heads: number, tosses: number): number {
  let [ways, sum] = [1, 0];
  for (let tails = 0; tails <= tosses - heads; tails++) {
    sum += ways;
    ways *= (tosses - tails) / (tails + 1);
  }
  return sum / 2 ** tosses;
}

/** A sign test: if the recipe changes nothing, a case in which just one reply differs is as likely the control's as the recipe's. */
export function compareAnswers(cases: readonly AnswerCase[]): AnswerComparison {
  const controlDifferences = cases.filter(({ controlDiffers }) => controlDiffers).length;
  const recipeDifferences = cases.filter(({ recipeDiffers }) => recipeDiffers).length;
  const split = cases.filter(({ controlDiffers, recipeDiffers }) => controlDiffers !== recipeDiffers);
  const isBeyondChance =
    chanceOf(split.filter(({ recipeDiffers }) => recipeDiffers).length, split.length) < MOST_CHANCE;
  const excess = recipeDifferences - controlDifferences;
  const isOpen = cases.length < FEWEST_CASES || excess > 0;
  const verdict = isBeyondChance ? 'differs' : isOpen ? 'too-few' : 'no-difference-seen';
  const counts = `The tool called or the stop reason differed in ${recipeDifferences} of ${countOf(cases.length, 'case')} under the recipe, and in ${controlDifferences} when the request was only sent again${excess > 0 ? `: ${excess} more` : ''}.`;
  const meaning = {
    differs: 'That is more than chance explains, so read the replies before you ship.',
    'too-few': 'The sample is too small to tell whether the model behaves as before.',
    'no-difference-seen':
      'No change in behaviour was seen. A rare one could hide in a sample of this size, and wording is not compared.',
  }[verdict];
  const sentence =
    cases.length > 0
      ? `${counts} ${meaning}`
      : 'No replies were compared: in this sample, the recipe changes nothing that the model reads, or only adds placeholders.';
  return { verdict, sentence, controlDifferences, recipeDifferences, cases };
}
