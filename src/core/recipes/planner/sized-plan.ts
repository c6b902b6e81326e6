import type { Engine } from '../../engine';
import type { Model } from '../../providers/model';
import { MOST_PROJECTED_TURNS } from '../../replay/compare/projection';
import { Stepper } from '../../stepper/stepper';
import { prepareTraffic } from '../../traffic/traffic';
import {
  append,
  type Block,
  type Call,
  EMPTY_REQUEST,
  type History,
  MAIN_THREAD,
  textBlock,
  unsentCall,
} from '../../transcript';
import type { Work } from '../../work';
import type { ConversationSizes, WindowPlan } from './plan';
import { planByReplay } from './replay-plan';

const ASSUMED_BREAKPOINTS = 'breakpoints:system=5m,last=5m';

/** For when there is no log to replay: plans on a made-up conversation of these sizes, sent to the first model. */
export function* planBySizes(
  sizes: ConversationSizes,
  models: readonly [Model, ...Model[]],
  engine: Engine,
): Work<WindowPlan> {
  const [model] = models;
  if (!model.price) throw new RangeError(`The price of ${model.name} is not known.`);
  if (sizes.p90Turns > MOST_PROJECTED_TURNS)
    throw new RangeError(`A plan can have at most ${MOST_PROJECTED_TURNS} turns.`);
  // The sizes that people give include the framing of messages, so it is measured and taken off.
  const stepper = new Stepper(engine, { isWhatIf: true });
  const [first = 0, second = 0] = conversationOf(model, 2, 0, 0).map(
    (call, index) => stepper.step(call, index).layout.totalTokens,
  );
  const turnTokens = sizes.tokensPerTurn - (second - first);
  const systemTokens = sizes.overheadTokens - Math.max(0, 2 * first - second);
  const calls = conversationOf(model, Math.max(1, sizes.p90Turns), systemTokens, turnTokens);
  const traffic = prepareTraffic({ format: 'sizes', kind: 'log', calls, problems: [] }, engine);
  const { plan } = yield* planByReplay([{ traffic }], sizes, models, { assumedSpec: ASSUMED_BREAKPOINTS });
  return { ...plan, basis: 'estimate' };
}

/** Its blocks have a size in place of text, so that a conversation of any size costs nothing to count. */
function conversationOf({ id, family }: Model, turnCount: number, systemTokens: number, turnTokens: number): Call[] {
  const sized = (name: string, tokens: number): Block[] => [
    textBlock(name, { type: 'opaque', hidden: { tokens: Math.max(0, tokens), family } }),
  ];
  const system = sized('System', systemTokens);
  let history: History = null;
  return Array.from({ length: turnCount }, (_, turn) => {
    if (history) history = append(history, { role: 'assistant', blocks: sized(`Reply ${turn}`, 0) });
    history = append(history, { role: 'user', blocks: sized(`Turn ${turn}`, turnTokens) });
    return { ...unsentCall({ ...EMPTY_REQUEST, model: id, system, history }), thread: MAIN_THREAD };
  });
}
