// The repairs that a template's traffic suggests, besides its layers and breakpoints.
import { groupBy } from '../../group-by';
import { moveToolStamps, stampsOfTool } from '../../policies/move-tool-stamps';
import { providerOf } from '../../providers/registry';
import { toolNamesOf } from '../../templates/fingerprint';
import type { SentRequest } from '../../templates/sample';
import type { Traffic } from '../../traffic/traffic';
import { rangeOf } from '../../transcript';
import { type Proposal, repair } from '../step';
import { historyProposals } from './window';

/** Each list holds the ways to mend one fault, the least change first. */
export function editsOf(requests: readonly SentRequest[], traffics: readonly Traffic[]): Proposal[][] {
  return [
    toolProposals(requests),
    toolStampProposals(requests),
    cacheKeyProposals(requests),
    historyProposals(requests, traffics),
  ].filter(({ length }) => length > 0);
}

function toolProposals(requests: readonly SentRequest[]): Proposal[] {
  const namesOf = ({ request }: SentRequest): string => toolNamesOf(request).join();
  const orderOf = ({ request }: SentRequest): string => request.tools.map(({ hash }) => hash).join();
  const shuffled = [...groupBy(requests, namesOf).values()]
    .flatMap((same) => same.find((sent) => orderOf(sent) !== orderOf(same[0])) ?? [])
    .at(0);
  const changed = requests.find((sent) => sent.parent && namesOf(sent) !== namesOf(sent.parent));
  const shown = (sent: SentRequest | undefined, ...proposals: Proposal[]): Proposal[] => {
    const source = sent?.request.tools[0]?.source;
    return sent ? proposals.map((proposal) => ({ ...proposal, range: source && rangeOf(source) })) : [];
  };
  return [
    ...shown(
      shuffled,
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
    ),
    ...shown(
      changed,
      repair(
        'Send one list of tools with every step',
        'one-tool-list',
        'The tools change within a conversation, and they come first in the prompt. Send all of them every time, in one order, and have your own code refuse a call that the step does not allow.',
        'user',
      ),
    ),
  ];
}

function toolStampProposals(requests: readonly SentRequest[]): Proposal[] {
  const tools = new Map(requests.flatMap(({ request }) => request.tools.map((tool) => [tool.hash, tool])));
  const keys = [...groupBy([...tools.values()].flatMap(stampsOfTool), ({ key }) => key)]
    .filter(([, [first, ...others]]) => others.some(({ stamp }) => stamp !== first.stamp))
    .map(([key]) => key);
  const detail =
    "A tool's description holds a clock or an id, and tools come first in the prompt. Send that sentence after the last message.";
  return keys.length > 0 ? [repair(moveToolStamps.title, `move-tool-stamps:stamps=${keys.join('|')}`, detail)] : [];
}

/** A key for each user or tenant may be meant to keep them apart. One that changes in mid-conversation is not. */
function cacheKeyProposals(requests: readonly SentRequest[]): Proposal[] {
  const field = requests[0] && providerOf(requests[0].model).cacheKeyField;
  if (field === undefined) return [];
  const keyOf = ({ request }: SentRequest): unknown => request.native?.params[field];
  if (!requests.some((sent) => sent.parent && keyOf(sent) !== keyOf(sent.parent))) return [];
  const detail = `${field} changes within a conversation, and each key has a cache of its own. Send one value for this prompt.`;
  return [repair(`Send a fixed ${field}`, 'fixed-cache-key', detail)];
}
