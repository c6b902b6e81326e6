import type { Client, Ttl } from '../transcript';
import { formatCompact } from '../wording';
import type { HistoryProfile } from '../replay/compare/candidates';
import { windowSizes } from '../replay/recall/cliff';
import { lifetimeProposal } from './repairs/layers-step';
import { type Proposal, repair } from './step';
import type { Trial, Trials } from './trials';
import type { Work } from '../work';

const LIFETIME_REASONS: Readonly<Record<Ttl, string>> = {
  '1h': 'Pauses outlast the five-minute cache',
  '5m': 'The one-hour cache costs more to write, and too few pauses here gain from it',
};

function lifetimeSettingsOf({ controls }: Client): Proposal[] {
  return (['1h', '5m'] as const)
    .filter((ttl) => controls[ttl] !== undefined)
    .map((ttl) => ({
      ...lifetimeProposal(ttl),
      appliedBy: 'user',
      detail: `${LIFETIME_REASONS[ttl]}, so ${controls[ttl]}.`,
    }));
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

/** What a person can do to carry less history. Each list holds the sizes of one habit. */
export function compactingHabitsOf({ controls }: Client, { peakHistoryTokens }: HistoryProfile): Proposal[][] {
  if (peakHistoryTokens < LEAST_COMPACTED_TOKENS) return [];
  const { compact, startAfresh } = controls;
  const habit = (title: string, spec: string, detail: string): Proposal => ({
    ...repair(title, spec, detail, 'user'),
    dropsContent: true,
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
    triggers.map((tokens) =>
      habit(
        `Compact once the conversation passes ${formatCompact(tokens)} tokens`,
        `as-recorded+summarize-middle:trigger=${tokens},keep=1,pin=0,size=3500,cache=warm`,
        `Every request pays to read the whole conversation. When its messages pass ${formatCompact(tokens)} tokens, ${compact}.`,
      ),
    ),
  ];
}

/** For a client that the user only runs: its settings, and the user's habits. */
export function* bestHabits(trials: Trials, client: Client, mayKeepModel: boolean): Work<Trial> {
  let best = yield* trials.of([]);
  for (const choices of [[KEEP_TOOLS], mayKeepModel ? [KEEP_MODEL] : [], lifetimeSettingsOf(client)]) {
    const { steps } = best;
    best = yield* trials.bestOf([steps, ...choices.map((choice) => [...steps, choice])]);
  }
  return best;
}
