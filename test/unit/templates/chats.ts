// Small logs of one prompt, and what is learnt from them.
import { parsePolicy } from '../../../src/core/policies/spec';
import { recommend } from '../../../src/core/recipes/recommend';
import { templatesOf } from '../../../src/core/recipes/repairs/repairs';
import { createRenderer } from '../../../src/core/replay/render';
import { replay } from '../../../src/core/replay/replay';
import { finish } from '../../../src/core/work';
import { dice } from '../support/applications';
import { assistant, at, body, marked, trafficOf, user } from '../support/requests';

export const { prose } = dice(5);
export const [RULES, OTHER_RULES] = [prose(120, '\n'), prose(120, '\n')];
export const TENANTS = [prose(40, '\n'), prose(40, '\n')];
export const clock = (serial: number) => `Current time: 2026-12-01T09:${10 + serial}:00Z`;

/** Conversations of three turns. `systemOf` is given the conversation's number and the request's. */
export function chats(systemOf, { count = 6, ...fields }: Record<string, unknown> & { count?: number } = {}) {
  return Array.from({ length: count }, (_, nth) => {
    const messages = [];
    return [0, 1, 2].map((turn) => {
      messages.push(user(prose(12)));
      const serial = nth * 3 + turn;
      const record = at(
        serial * 10,
        body({ system: [marked(systemOf(nth, serial))], messages: [...messages], ...fields }),
      );
      messages.push(assistant(prose(12)));
      return record;
    });
  }).flat();
}

export const outlinesOf = (log) =>
  finish(templatesOf([trafficOf(log)])).map(({ sections }) =>
    sections.map(({ name, changes }) => `${name.slice(0, 12)} ${changes}`),
  );
export const recipeOf = (log, requirements = {}) =>
  finish(recommend([{ traffic: trafficOf(log) }], { isLossless: true, ...requirements }, { skipsTrims: true })).recipe;
export const renderedUnder = (spec: string, log, index = log.length - 1) =>
  createRenderer(trafficOf(log), parsePolicy(spec))(index);
export const costUnder = (spec: string, log) => replay(trafficOf(log), parsePolicy(spec)).costUsd!;
