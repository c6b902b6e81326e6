import { Command } from 'commander';
import {
  boundedCostText,
  type Advice,
  type Candidate,
  describeScore,
  CHANGES_TEXTS,
  countOf,
  formatUsd,
  policyName,
  type PricedStep,
  type Recommendation,
  REPLAY_CAVEAT,
  thirtyDaysText,
} from '../../core';
import { nodeFiles } from '../../node/files';
import { messageOf } from '../../service/errors';
import { RECIPE } from '../../service/files/file-kinds';
import { textToKeep } from '../../service/files/save-file';
import { recommendForPaths, type RecommendQuestion } from '../../service/recommend';
import { recipeUpdateOf, saveRecipe } from '../../service/save-recipe';
import { expectLargeCounts, limitHeapGrowth } from '../heap';
import { agentsOption, askedLogsOf, claudeCodeOption, type LogOptions, logPathsOf } from '../log-paths';
import {
  amount,
  CHOOSES_BREAKPOINTS,
  type CommonOptions,
  scenarioOf,
  tokenCount,
  withCommonOptions,
  workspaceOf,
} from '../options';
import { plain, print, printError, printJson, printSkipped, styled, withProgress } from '../output';
import { scoreTable } from '../score-table';

interface RecommendOptions extends CommonOptions, LogOptions {
  readonly recallFloor?: number;
  readonly contextLimit?: number;
  readonly trustSummaries?: true;
  readonly lossless?: true;
  readonly allowRoleChange?: true;
  readonly save?: string;
  readonly candidates?: true;
}

const MOST_ROWS = 12;

function share(text: string): number {
  return text.endsWith('%') ? amount(text.slice(0, -1)) / 100 : amount(text);
}

export const recommendCommand = withCommonOptions(new Command('recommend'), CHOOSES_BREAKPOINTS)
  .description('find the changes that save the most on your traffic, as a recipe')
  .argument('[paths...]', 'files or folders')
  .addOption(agentsOption().conflicts('save'))
  .addOption(claudeCodeOption())
  .option('--lossless', 'allow no step that drops content or changes the model')
  .option('--allow-role-change', "let the system prompt's changing text move into a user's turn")
  .option('--save <file>', 'write the recipe, or update an earlier one, for --recipe and the library')
  .option(
    '--recall-floor <share>',
    'allow a trim that keeps this share of the facts in each conversation, such as 0.9 or 90%',
    share,
  )
  .option('--context-limit <tokens>', 'the largest prompt allowed', tokenCount)
  .option('--trust-summaries', 'count a fact as kept if it went into a summary')
  .option('--candidates', 'also list the runners-up')
  .action(async (named: string[], options: RecommendOptions) => {
    limitHeapGrowth(35);
    expectLargeCounts();
    const {
      recallFloor,
      contextLimit: contextLimitTokens,
      trustSummaries: trustsSummaries,
      lossless: isLossless,
    } = options;
    if ((recallFloor ?? 0) > 1) throw new Error('--recall-floor must be from 0 to 1, such as 0.9 for 90%.');
    // A wrong file is refused before the search, which can take minutes.
    if (options.save !== undefined) await textToKeep(nodeFiles, options.save, RECIPE);
    const requirements = {
      recallFloor,
      contextLimitTokens,
      trustsSummaries,
      isLossless,
      allowsRoleChange: options.allowRoleChange,
    };
    if (options.agents) return recommendForAgents(named, requirements, options);
    const question = { paths: logPathsOf(named, options), scenario: scenarioOf(options), requirements };
    const { recommendation: found, skipped } = await withProgress((watch) =>
      recommendForPaths(workspaceOf(options), question, watch),
    );
    printSkipped(skipped);
    const { recipe } = found;
    const hasRecipe = recipe.verdict === 'change' || recipe.verdict === 'change-nothing';
    // Saved before anything is printed, since a reader that closes the pipe ends the process.
    if (options.save !== undefined && hasRecipe) await save(recipe, options.save);
    if (options.json) printJson(jsonOf(found));
    else printRecommendation(found, options);
    if (options.save !== undefined && !hasRecipe)
      throw new Error(`There is no recipe, so ${options.save} was not written.`);
  });

/** Each agent has settings of its own, and so an answer of its own. */
async function recommendForAgents(
  named: readonly string[],
  requirements: RecommendQuestion['requirements'],
  options: RecommendOptions,
): Promise<void> {
  if (named.length > 0) throw new Error('--agents answers for each agent apart. Ask about other files without it.');
  const answers: object[] = [];
  let hasAnswer = false;
  for (const { agent, folders } of askedLogsOf(options)) {
    const question = { paths: folders, scenario: scenarioOf(options), requirements };
    try {
      const { recommendation, skipped } = await withProgress((watch) =>
        recommendForPaths(workspaceOf(options), question, watch),
      );
      printSkipped(skipped);
      if (options.json) answers.push({ agent, ...jsonOf(recommendation) });
      else {
        print(...(hasAnswer ? [''] : []), styled('bold', agent));
        printRecommendation(recommendation, options);
      }
      hasAnswer = true;
    } catch (error) {
      printError(`${agent}: ${messageOf(error)}`);
    }
  }
  if (!hasAnswer) throw new Error("No agent's logs could be replayed.");
  if (options.json) printJson({ agents: answers });
}

function jsonOf({ recipe, best, baseline, candidates, templates }: Recommendation): object {
  const describe = ({ score, caching, qualifies }: Candidate): object => ({
    ...describeScore(score, baseline.score),
    waitMs: score.waitMs ?? undefined,
    caching,
    qualifies,
  });
  return {
    verdict: recipe.verdict,
    recipe: { ...recipe, templates: undefined, idlePolicies: undefined, isAllClear: undefined },
    templates: templates.map(({ name, requests, sections }) => ({
      name,
      requests: requests.size,
      sections: sections.map((section) => ({ name: section.name, tokens: section.tokens, changes: section.changes })),
    })),
    best: best && { ...describe(best), notes: [...best.score.notes, ...recipe.reasons] },
    candidates: candidates.map(describe),
  };
}

async function save(advice: Advice, file: string): Promise<void> {
  const { recipe, kept, replaced, changesSteps } = await recipeUpdateOf(nodeFiles, file, advice);
  const isUntouched = kept.length > 0 && !changesSteps;
  if (!isUntouched) await saveRecipe(nodeFiles, file, recipe);
  printError(isUntouched ? `There is nothing to add to ${file}.` : `Saved the recipe as ${file}.`);
  for (const { title } of replaced) printError(`  Replaced: ${title}`);
  for (const { title, dropsContent } of kept) printError(`  Kept: ${title}${dropsContent ? ' (drops content)' : ''}`);
  if (kept.length > 0)
    printError(
      'Earlier steps stay, since a log recorded with them hides their saving. To start afresh, use a new file.',
    );
}

function printRecommendation(found: Recommendation, options: RecommendOptions): void {
  const { recipe, best, baseline, candidates, templates } = found;
  const { headline, steps, further, reasons, roleChange, billGapText } = recipe;
  print(styled('bold', headline));
  if (best) {
    const after = steps.length > 0 ? `, and ${boundedCostText(best.score)} with this recipe` : '';
    print(`Input costs ${boundedCostText(baseline.score)} ${billGapText ? 'in a replay' : 'as recorded'}${after}.`);
  }
  if (billGapText) print(billGapText);
  if (recipe.thirtyDays) print(thirtyDaysText(recipe.thirtyDays));
  const sections = steps.flatMap((step, index) => {
    const template =
      steps[index - 1]?.template === step.template ? undefined : templates.find(({ name }) => name === step.template);
    return [template ? templateLines(template) : [], stepLines(step, index)];
  });
  sections.push(
    [roleChange ?? [], further].flat().map(({ text }) => plain(text)),
    reasons.map(plain),
  );
  if (options.candidates) {
    const rows = candidates.filter(({ qualifies }) => qualifies).slice(0, MOST_ROWS);
    sections.push([
      scoreTable(
        rows.map(({ score }) => ({ name: policyName(score.spec), score })),
        baseline.score,
      ),
    ]);
  }
  if (options.save === undefined && steps.some(({ appliedBy }) => appliedBy === 'library'))
    sections.push([
      'Add --save FILE to keep this recipe for the library, and for --recipe in render, compare and check.',
    ]);
  for (const lines of sections) if (lines.length > 0) print('', ...lines);
  print('', styled('dim', REPLAY_CAVEAT));
}

function templateLines({ name, requests, sections }: Recommendation['templates'][number]): string[] {
  const width = Math.max(0, ...sections.map((section) => section.name.length));
  return [
    `Prompt "${plain(name)}", ${countOf(requests.size, 'request')}`,
    ...sections.map(({ name: own, tokens, changes }, index) =>
      styled(
        'dim',
        `  section ${index + 1}  ${plain(own).padEnd(width)}  ${countOf(tokens, 'token').padStart(14)}  ${CHANGES_TEXTS[changes]}`,
      ),
    ),
  ];
}

function stepLines(
  { title, detail, savingUsd, appliedBy, dropsContent, order, cautions = [] }: PricedStep,
  index: number,
): string[] {
  const money = savingUsd < 0 ? `Costs ${formatUsd(-savingUsd)} by itself.` : `Saves ${formatUsd(savingUsd)}.`;
  const facts = [
    savingUsd === 0 ? 'Saves nothing by itself.' : money,
    dropsContent ? 'Drops content.' : 'Drops nothing.',
    appliedBy === 'library' ? 'The library applies it.' : 'You must do this yourself.',
  ];
  const examples = order ? [`Before: ${order.before.join(' → ')}`, `After:  ${order.after.join(' → ')}`] : [];
  return [
    styled('bold', `${index + 1}. ${title}`),
    ...[facts.join(' '), detail, ...cautions].map((line) => `   ${plain(line)}`),
    ...examples.map((line) => styled('dim', `     ${plain(line)}`)),
  ];
}
