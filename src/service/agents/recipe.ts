import type { PricedStep } from '../../core/recipes/step';
import { thirtyDaysText } from '../../core/recipes/thirty-days';
import { changedTextOfMove } from '../../core/locate/changed-text';
import { formatUsd } from '../../core/wording';
import { recommendForPaths } from '../recommend';
import { type Answer, type Asking, type Item, placeText, skippedNotes } from './answer';
import { quoted } from './quoting';

/** The figures of `recommend`. */
export async function recommendRecipe(asking: Asking, { lossless }: { readonly lossless?: boolean }): Promise<Answer> {
  const { workspace, path, watch } = asking;
  const requirements = { isLossless: lossless };
  const { recommendation, skipped } = await recommendForPaths(
    workspace,
    { paths: [path], scenario: {}, requirements },
    watch,
  );
  const { headline, costBeforeUsd, costAfterUsd, steps, further, reasons, roleChange, thirtyDays, billGapText } =
    recommendation.recipe;
  // A step's range does not say which of several files it is in.
  const isOneFile = !(await workspace.host.files.isFolder(path));
  const itemOf = ({
    title,
    detail,
    savingUsd,
    dropsContent,
    appliedBy,
    template,
    moves = [],
    range = moves[0]?.range,
    cautions = [],
  }: PricedStep): Item => ({
    lines: [
      [
        quoted(template === undefined ? title : `${title}, in the prompt "${template}"`),
        savingUsd < 0 ? `Costs ${formatUsd(-savingUsd)} by itself.` : `Saves ${formatUsd(savingUsd)}.`,
        dropsContent ? 'Drops content.' : 'Drops nothing.',
        appliedBy === 'library' ? 'Change the code, or let the library apply it.' : 'It must be done by hand.',
        ...(range && isOneFile ? [`Seen at ${placeText(asking, path, range.start.line)}`] : []),
      ].join(' '),
      ...[detail, ...cautions].map(quoted),
    ],
    changedTexts: moves.map(changedTextOfMove),
  });
  const after = steps.length > 0 ? `, and ${formatUsd(costAfterUsd)} after these steps, in this order:` : '.';
  const saving = `\`prefix-lens recommend PATH${lossless ? ' --lossless' : ''} --save FILE\` saves this recipe for the library.`;
  return {
    summary: [
      costBeforeUsd === null
        ? headline
        : `${headline} Input costs ${formatUsd(costBeforeUsd)} ${billGapText ? 'in a replay' : 'as recorded'}${after}`,
      ...(billGapText ? [billGapText] : []),
    ],
    items: steps.map((step) => () => itemOf(step)),
    notes: [
      ...skippedNotes(asking, skipped),
      ...(thirtyDays ? [thirtyDaysText(thirtyDays)] : []),
      ...(steps.length > 0 ? [`Each saving is from a replay with the replies held fixed. ${saving}`] : []),
      ...[...reasons, ...[roleChange ?? [], further].flat().map(({ text }) => text)].map(quoted),
    ],
  };
}
