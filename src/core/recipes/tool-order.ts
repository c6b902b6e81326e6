import { type Block, type Call, hashValue, rangeOf } from '../transcript';
import { type Proposal, repair } from './step';

/** The ways to make the tools stable, the least change first; none if they already are. */
export function toolOrderProposals(calls: readonly Call[]): Proposal[] {
  const firstBySet = new Map<string, readonly Block[]>();
  let shuffled: readonly Block[] | undefined;
  for (const { request } of calls) {
    const { tools } = request;
    const key = JSON.stringify(tools.map(({ data }) => hashValue(data.name ?? data.type)).sort((a, b) => a - b));
    const first = firstBySet.get(key) ?? tools;
    firstBySet.set(key, first);
    if (tools.some(({ hash }, index) => hash !== first[index]?.hash)) shuffled ??= tools;
  }
  if (!shuffled) return [];
  const source = shuffled[0]?.source;
  return [
    repair(
      'Send the tools in a fixed order',
      'stable-tools:keys=as-written',
      'The same tools arrive in different orders, and they come first in the prompt. Sort them by name.',
    ),
    repair(
      'Send the tools, and the keys of their schemas, in a fixed order',
      'stable-tools',
      'The keys of the same tool schemas arrive in different orders, and tools come first in the prompt. Sort the tools by name, and the keys of each input_schema at every depth.',
    ),
  ].map((proposal) => ({ ...proposal, range: source && rangeOf(source) }));
}
