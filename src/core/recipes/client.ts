import type { Client, Ttl } from '../transcript';
import { formatCompact } from '../wording';
import type { HistoryProfile } from '../replay/compare/candidates';
import { windowSizes } from '../replay/recall/cliff';
import { lifetimeProposal } from './repairs/layers-step';
import { type Proposal, repair } from './step';
import type { Trial, Trials } from './trials';
import { filled, unusedSettingsOf } from './unused';
import type { Traffic } from '../traffic/traffic';
import type { Work } from '../work';

const LIFETIME_REASONS: Readonly<Record<Ttl, string>> = {
  '1h': 'Pauses outlast the five-minute cache',
  '5m': 'The one-hour cache costs more to write, and too few pauses here gain from it',
};

/** Each list holds the values of one setting. */
export function lifetimeSettingsOf({ controls }: Client): Proposal[][] {
  const valuesOf = (actions: Partial<Record<Ttl, string>>, scope = '', whom = ''): Proposal[] =>
    (['1h', '5m'] as const)
      .filter((ttl) => actions[ttl] !== undefined)
      .map((ttl) => {
        const { title, spec } = lifetimeProposal(ttl);
        return repair(title + whom, spec + scope, `${LIFETIME_REASONS[ttl]}, so ${actions[ttl]}.`, 'user');
      });
  if (!controls.subagents) return [valuesOf(controls)];
  return [valuesOf(controls, ',calls=main'), valuesOf(controls.subagents, ',calls=subagents', ' for subagents')];
}

const KEEP_TOOLS = repair(
  'Leave the MCP servers and tools alone in mid-conversation',
  'keep-tools',
  'Tools come first in the prompt, so a change to them makes the whole conversation be written again. Connect what you need before you start.',
  'user',
);

export const KEEP_MODEL: Proposal = {
  ...repair(
    'Leave the model alone in mid-conversation',
    'keep-model',
    'Each model has a cache of its own, so a switch makes the whole conversation be written again. Switch when you start a new one.',
    'user',
  ),
  changesModel: true,
};

const PAUSES_MINUTES = [60, 15];
const LEAST_COMPACTED_TOKENS = 50_000;

/** What a person can do to send less. Each list holds the sizes of one habit or setting. */
export function trimmingChoicesOf(client: Client, profile: HistoryProfile, traffics: readonly Traffic[]): Proposal[][] {
  const unused = unusedSettingsOf(client, traffics).map((setting) => [setting]);
  return [...unused, ...compactingHabitsOf(client, profile, medianHeadTokensOf(traffics))];
}

function medianHeadTokensOf(traffics: readonly Traffic[]): number {
  const sizes = traffics.flatMap(({ analysis }) => analysis.steps.map(({ layout }) => layout.head.endTokens));
  return sizes.sort((a, b) => a - b)[sizes.length >> 1] ?? 0;
}

/** A replay counts the messages alone, where a client counts the tools and the system prompt too. */
function compactingSettingOf({ settings }: Client, promptTokens: number): string | undefined {
  if (!settings?.compactAt) return undefined;
  const { text, reserveTokens = 0, leastTokens = 0, windowTokens } = settings.compactAt;
  const tokens = Math.round((promptTokens + reserveTokens) / 1000) * 1000;
  if (tokens < leastTokens) return undefined;
  return filled(text, windowTokens ? (tokens / windowTokens).toFixed(3) : String(tokens));
}

function compactingHabitsOf(
  client: Client,
  { peakHistoryTokens, turns }: HistoryProfile,
  headTokens: number,
): Proposal[][] {
  if (peakHistoryTokens < LEAST_COMPACTED_TOKENS) return [];
  const { compact, startAfresh } = client.controls;
  const habit = (title: string, spec: string, detail: string): Proposal => ({
    ...repair(title, spec, detail, 'user'),
    dropsContent: true,
    isHabit: true,
  });
  const beforePause = (title: string, keys: string, action: string): Proposal[] =>
    PAUSES_MINUTES.map((minutes) =>
      habit(
        `${title} before a pause of ${minutes} minutes or more`,
        `compact-before-pause:minutes=${minutes}${keys}`,
        `After a pause in which the cache expires, the whole conversation is written again. If it is past ${formatCompact(LEAST_COMPACTED_TOKENS)} tokens, ${action} before you leave.`,
      ),
    );
  const triggers = windowSizes(peakHistoryTokens * 0.6, 3, LEAST_COMPACTED_TOKENS).filter(
    (tokens) => tokens >= LEAST_COMPACTED_TOKENS,
  );
  return [
    beforePause('Compact', '', compact),
    beforePause('Start afresh', ',size=0', startAfresh),
    triggers.map((tokens) => {
      const setting = compactingSettingOf(client, tokens + headTokens);
      const keptTokens = tokens * (client.settings?.compactAt?.keptShare ?? 0);
      const keptTurns = Math.max(1, Math.round((turns * keptTokens) / peakHistoryTokens));
      const proposal = habit(
        `Compact once the conversation passes ${formatCompact(tokens)} tokens`,
        `as-recorded+summarize-middle:trigger=${tokens},keep=${keptTurns},pin=0,size=3500,cache=warm`,
        `Every request pays to read the whole conversation. ${setting ?? `When its messages pass ${formatCompact(tokens)} tokens, ${compact}.`}`,
      );
      return { ...proposal, setting };
    }),
  ];
}

/** For a client that the user only runs: its settings, and the user's habits. */
export function* bestHabits(trials: Trials, client: Client, mayKeepModel: boolean): Work<Trial> {
  let best = yield* trials.of([]);
  // A setting comes first, so that its saving holds for someone who pastes it and keeps their habits.
  for (const choices of [...lifetimeSettingsOf(client), [KEEP_TOOLS], mayKeepModel ? [KEEP_MODEL] : []]) {
    const { steps } = best;
    best = yield* trials.bestOf([steps, ...choices.map((choice) => [...steps, choice])]);
  }
  return best;
}
