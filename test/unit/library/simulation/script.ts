// What the seed decides. Each choice is a hash of its own name, so it does not depend on the order of the calls.
import { createHash } from 'node:crypto';
import { assistant, call, marked, result, text, tool, user, words } from '../../support/requests';

export const SEED = process.env.PREFIX_LENS_SIMULATION_SEED ?? '1';
export const TIMEOUT_MS = 4000;
/** Tells the application's calls from our side calls. */
export const OWN_MAX_TOKENS = 777;
export const BOUND_MODEL = 'claude-opus-5-6';
const UNBOUND_MODEL = 'claude-opus-4-8';

export const digestOf = (value: unknown) =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
export const chanceOf = (...name: unknown[]) => parseInt(digestOf([SEED, name]).slice(0, 8), 16) / 2 ** 32;

export type Fate = 'answers' | 'stalls' | 'fails' | 'cuts' | 'refuses';

/** How the stand-in treats a call. Side calls fare worse, since they are what could harm the application. */
export function fateOf(callId: string, sideCallNumber?: number): Fate {
  const share = sideCallNumber === undefined ? 0.02 : 0.06;
  const fates = ['stalls', 'fails', 'cuts', 'refuses'] as const;
  return fates[Math.floor(chanceOf('fate', callId, sideCallNumber) / share)] ?? 'answers';
}

export const secretsIn = (sent: string) => [...new Set(sent.match(/secret-\d+-end/g))];
export const secretOf = (userId: number | string) => `secret-${userId}-end`;

/** Every user starts with the same example turns. Their first words of their own then take a history past a trigger. */
const OPENING = [0, 1, 2].flatMap((turn) => [user(words(60, `ask${turn}`)), assistant(words(60, `say${turn}`))]);
export const TRIGGER = 'trigger=1100';

export function firstRequestOf(userId: number) {
  const secret = `My account is ${secretOf(userId)}.`;
  const ownSystem = chanceOf('system', userId) < 0.3 ? [text(secret)] : [];
  return {
    model: chanceOf('model', userId) < 0.7 ? BOUND_MODEL : UNBOUND_MODEL,
    max_tokens: OWN_MAX_TOKENS,
    thinking: { type: 'adaptive' },
    tools: [tool('search'), tool('rare'), { ...tool('fetch'), description: 'Fetches.\nDate: 2026-12-04' }],
    system: [text('Today: 2026-12-04'), marked(words(100, 'rule')), ...ownSystem],
    messages: [...OPENING, user(`${secret} ${words(60)}`)],
  };
}

/** For `split-question`, which reads only the first message. */
export const DOCUMENT = user(`${words(450)}\n\nWhat does it say?`);

/** A reply, without the thinking before it. */
export function replyTo(callId: string) {
  const said = text(`${words(40, 'reply')} to ${callId}`);
  return chanceOf('tool', callId) < 0.5 ? [said, call(`call-${callId}`, { page: 1 })] : [said];
}

export function answerTo(reply, userId: number) {
  const content = `${secretOf(userId)} ${words(120, 'found')}`;
  return user(reply.at(-1).type === 'tool_use' ? result(reply.at(-1).id, content) : content);
}
