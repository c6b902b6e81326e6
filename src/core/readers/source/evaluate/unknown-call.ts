// What comes out of a call that cannot be followed. What changes on the way in is taken to change on the way out.
import { type Cause, isBlank, isFixed } from '../sketch';
import { isClockOrRandom } from './changing';
import { keepsMinutes, lastNameOf, startsWithTime } from './clock';
import type { Machine } from './machine';
import { filledBy, filledIn, hasPlaceholder, joined, piecesOf } from './text';
import {
  type Arguments,
  fieldOf,
  type Hole,
  hole,
  list,
  manyOf,
  partsOf,
  stringOf,
  type Text,
  type Value,
} from './values';

const TRIMS_HISTORY = /^trim_?messages$/i;
const REPLACES = /^(?:replace|replaceAll|sub)$/;

function clockIn(value: Value): Cause | undefined {
  const holders = value.kind === 'text' ? value.pieces.filter(isBlank) : value.kind === 'hole' ? [value] : [];
  return holders.find(({ cause }) => cause?.kind === 'clock')?.cause;
}

/** `result` stands for what `callee` returns. `subject` is what it is a method of, or else the callee itself. */
export function afterUnknownCall(
  result: Hole,
  callee: string,
  subject: Value,
  call: Arguments,
  machine: Machine,
): Value {
  const { values, named, span } = call;
  const name = lastNameOf(callee);
  const inputs = [subject, ...values];
  const bags = [named, ...values.filter((value) => value.kind === 'object' && !value.instance)];
  const held = [...bags, ...values.filter(({ kind }) => kind === 'list')].flatMap(partsOf);
  machine.spend(held.length);
  const changing = (cause: Cause | undefined): Hole => ({ ...result, cause });

  if (TRIMS_HISTORY.test(name) && !bags.some((bag) => stringOf(fieldOf(bag, 'strategy')?.value) === 'first'))
    return changing({ kind: 'window', span });
  // A chat template puts its own messages around those that it is given.
  const turns = /PromptTemplate.*\(/.test(callee)
    ? bags.flatMap(partsOf).find(({ kind }) => kind === 'list')
    : undefined;
  if (turns) return list([manyOf(result), ...partsOf(turns), manyOf(result)]);

  const template =
    inputs.find((value): value is Text => value.kind === 'text' && hasPlaceholder(value)) ??
    (subject.kind === 'hole' ? subject.template : undefined);
  const filler = REPLACES.test(name) ? values.find((value) => value.kind === 'function') : undefined;
  if (filler) {
    const filled = template ? filledBy(template, filler, machine) : machine.apply(filler, [result, result], span);
    if (isClockOrRandom(filled))
      return joined([piecesOf(filled, span, machine), [{ span, origin: result.origin }]], machine);
  }
  if (template && bags.flatMap(partsOf).some(isClockOrRandom))
    return joined([filledIn(template, bags, machine).pieces, [{ span, origin: result.origin }]], machine);

  const carrier = inputs.find(clockIn);
  if (!carrier)
    return {
      ...changing(held.map(clockIn).find(Boolean)),
      template,
      factory: fieldOf(named, 'default_factory', 'factory')?.value,
    };
  const cause = clockIn(carrier);
  if (carrier.kind === 'text' && carrier.pieces.some(isFixed) && values.length <= 1 && values[0] === carrier)
    return joined([carrier.pieces, [{ span, origin: result.origin }]], machine);
  const key = carrier.kind === 'hole' ? carrier.key : '';
  if (/^(?:split|partition)$/.test(name)) {
    const isDateFirst = /^[T ,:-]/.test(stringOf(values[0]) ?? ' ') && !startsWithTime(key);
    const rest = hole(`${result.key}.rest`, span, { cause: isDateFirst ? cause : undefined });
    return list([changing(isDateFirst ? undefined : cause), rest]);
  }
  const others = values.filter((value) => value !== carrier);
  return changing(keepsMinutes(key, name, { ...call, values: others }) ? cause : undefined);
}
