import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { recommend } from '../../../src/core/recipes/recommend';
import { replay } from '../../../src/core/replay/replay';
import { finish } from '../../../src/core/work';
import { dice } from '../support/applications';
import { SEEDED } from '../support/generate';
import { assistant, at, body, trafficOf, user } from '../support/requests';

const ORDERS = ['1|2|3', '1|3|2', '2|1|3', '2|3|1', '3|1|2', '3|2|1'];
const PLACES = ['1', '2', '3', 'last'];

/** Every set of places, with the longer lifetime on the first so many. */
const MARKINGS = Array.from({ length: 2 ** PLACES.length - 1 }, (_, bits) =>
  PLACES.filter((_, place) => (bits + 1) & (1 << place)),
).flatMap((places) =>
  [...Array(places.length + 1).keys()].map((long) =>
    places.map((place, rank) => `${place}@${rank < long ? '1h' : '5m'}`).join('|'),
  ),
);

function logOf(seed: number, pauses: number[]) {
  const { prose, pick } = dice(seed);
  const [rules, tenants] = [prose(110, '\n'), [prose(50, '\n'), prose(50, '\n')]];
  let seconds = 0;
  return [0, 1, 2, 3, 4].flatMap((nth) => {
    const system = `# Customer\n${prose(20)}\n\n# Tenant\n${tenants[nth % 2]}\n\n# Rules\n${rules}`;
    const messages = [];
    return [0, 1].map(() => {
      messages.push(user(prose(10)));
      const record = at((seconds += pick(pauses)), body({ system, messages: [...messages] }));
      messages.push(assistant(prose(10)));
      return record;
    });
  });
}

test('the order, breakpoints and lifetimes are within 1% of the best that an exhaustive search finds', () => {
  const pauses = fc.subarray([20, 200, 500, 1500, 4000], { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.nat(), pauses, (seed, gaps) => {
    const traffic = trafficOf(logOf(seed, gaps));
    const { recipe, templates } = finish(recommend([{ traffic }], { isLossless: true }, { skipsTrims: true }));
    const specs = ORDERS.flatMap((order) =>
      MARKINGS.map((marking) => `layers:order=${order},breakpoints=${marking},template=${templates[0].fingerprint}`),
    );
    const bestUsd = Math.min(...['as-recorded', ...specs].map((spec) => replay(traffic, parsePolicy(spec)).costUsd!));
    // A saving of under 2% is not advised at all.
    expect(recipe.costAfterUsd! / bestUsd).toBeLessThan(recipe.steps.length > 0 ? 1.01 : 1.021);
  });
  fc.assert(property, { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 30), endOnFailure: true });
});
