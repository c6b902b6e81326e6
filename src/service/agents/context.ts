import { groupBy } from '../../core/group-by';
import { accountFor } from '../../core/context/account';
import { PART_TITLES } from '../../core/context/kinds';
import { byCost, type Part } from '../../core/context/parts';
import { spendText } from '../../core/report/sentences';
import { rangeOf } from '../../core/transcript';
import { countOf, excerptOf, formatCount, formatUsd } from '../../core/wording';
import { contextOfPaths } from '../context';
import { drive } from '../drive';
import { loadTraffic } from '../samples';
import { type Answer, type Asking, type Item, placeText, skippedNotes } from './answer';
import { quoted } from './quoting';

const [MOST_SUGGESTIONS, MOST_SUBJECTS] = [3, 2];

/** The figures of `context`. */
export async function showContext(asking: Asking, { request }: { readonly request?: number }): Promise<Answer> {
  const { workspace, path, watch } = asking;
  const answer = await contextOfPaths(workspace, { paths: [path], scenario: {}, request }, watch);
  const lineOf = answer.request === null ? () => undefined : await linesOfParts(asking);
  const itemOf = (part: Part): Item => {
    const { kind, name, tokens, sentTokens, calls, subjects } = part;
    const title = PART_TITLES[kind] + (name === PART_TITLES[kind] ? '' : ` ${quoted(excerptOf(name))}`);
    const line = lineOf(part);
    const facts = [
      `${title}${calls === 0 ? ', never called' : ''}: ${spendText(part)}, ${countOf(tokens, 'token')} now, ${formatCount(sentTokens)} sent in all.`,
      ...(line === undefined ? [] : [`Dearest block at ${placeText(asking, path, line)}`]),
    ];
    const dearest = subjects
      .slice(0, MOST_SUBJECTS)
      .map((subject) => `Of which ${quoted(excerptOf(subject.name, 120))}: ${spendText(subject)}.`);
    return { lines: [facts.join(' '), ...dearest] };
  };
  const holds =
    answer.request === null
      ? `The last requests of ${countOf(answer.files.length, 'file')} hold`
      : `Request ${answer.request} of ${placeText(asking, path)} holds`;
  return {
    summary: [
      `${holds} ${countOf(answer.tokens, 'token')}. The input of ${countOf(answer.requests, 'request')} cost ${spendText(answer)} (${answer.provenance}). Parts, the dearest first:`,
    ],
    items: answer.parts.map((part) => () => itemOf(part)),
    notes: [
      ...answer.suggestions
        .slice(0, MOST_SUGGESTIONS)
        .map(
          ({ title, detail, savingUsd, file }) =>
            `Worth a look in ${placeText(asking, file)}: ${quoted(`${title}: ${detail}`)} Saving in a replay without it: ${formatUsd(savingUsd)}.`,
        ),
      ...(answer.request === null ? ['Name one file to get the line of each part.'] : []),
      ...skippedNotes(asking, answer.unreadable),
      ...answer.notes.map(quoted),
    ],
  };
}

/** A part keeps none of its blocks, so their places take a reading of their own. */
async function linesOfParts({ workspace, path, watch }: Asking): Promise<(part: Part) => number | undefined> {
  const { analysis } = await loadTraffic(workspace, path, watch);
  const { items } = await drive(accountFor(analysis), workspace.host, watch);
  const keyOf = ({ kind, name }: Pick<Part, 'kind' | 'name'>): string => `${kind} ${name}`;
  const itemsByPart = groupBy(items.filter(({ block }) => block?.source).sort(byCost), keyOf);
  return (part) => {
    const source = itemsByPart.get(keyOf(part))?.[0].block?.source;
    return source && rangeOf(source).start.line;
  };
}
