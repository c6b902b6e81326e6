import { bindsThinking } from '../../providers/model';
import { type BodyStep, isBodyStep } from '../../stepper/step';
import {
  asObject,
  asString,
  type Block,
  chainHash,
  type Hash,
  isThinking,
  signedHashOf,
  signedHeadOf,
} from '../../transcript';
import { removeThinkingFrom } from '../fixes/content';
import type { Report, Rule } from '../rule';
import { atBlock, blocksOf, type Located } from '../../providers/runs';

/** What a thinking block followed when it was first seen. */
interface Binding {
  readonly prefix: Hash;
  readonly previousSignature: string | undefined;
}

export const thinkingHistoryChanged: Rule = {
  id: 'thinking-history-changed',
  title: 'Thinking whose history changed',
  severity: 'error',
  *check({ bodies, unproven, baseline }) {
    if (unproven.length === 0) return;
    const bindings = new Map<string, Binding>();
    const doubtful = new Set(unproven);
    for (const request of [...(baseline?.steps.filter(isBodyStep) ?? []), ...bodies]) {
      const stale = bindsThinking(request.layout.model) ? firstStale(request, bindings) : undefined;
      if (stale && doubtful.has(request)) yield reportOn(request, stale);
    }
  },
};

function firstStale(request: BodyStep, bindings: Map<string, Binding>): Located | undefined {
  const head = signedHeadOf(request.layout.request);
  const blocks = blocksOf(request);
  // After on-demand compaction, the thinking in the kept tail stays valid.
  if (blocks[0]?.block.type === 'compaction') return undefined;
  let prefix = head;
  let previousSignature: string | undefined;
  const isStale = (block: Block): boolean => {
    if (!isThinking(block)) {
      prefix = chainHash(block.type === 'compaction' ? head : prefix, signedHashOf(block));
      return false;
    }
    const signature = asString(block.data.signature ?? block.data.data) ?? '';
    const binding = bindings.get(signature) ?? { prefix, previousSignature };
    bindings.set(signature, binding);
    // The oldest thinking may be left out, but not some in the middle.
    const hasGap = previousSignature !== undefined && binding.previousSignature !== previousSignature;
    previousSignature = signature;
    return binding.prefix !== prefix || hasGap;
  };
  const stale = blocks.find(({ block }) => isStale(block));
  if (!stale) request.call.reply?.message?.blocks.forEach(isStale);
  return stale;
}

function reportOn(request: BodyStep, stale: Located): Report {
  const { model, request: body } = request.layout;
  const behaviour = asObject(asObject(body.params.thinking).block_binding).prefix_mismatch_behavior;
  // In a batch, the API drops the block unless it is told to fail.
  const failsByDefault = model.thinkingPrefixCheck === 'always' && !request.call.isBatch;
  const isRejected = behaviour === 'error' || (behaviour === undefined && failsByDefault);
  const lesserEffect = behaviour === 'drop_block' ? 'drops it, and the cache from there on' : 'may reject the request';
  const effect = isRejected ? 'rejects the request' : lesserEffect;
  return {
    ...atBlock(request, stale),
    group: '',
    severity: isRejected ? 'error' : 'warning',
    message: `What came before this thinking has changed since it was written, so ${model.name} ${effect}. Remove it and all later thinking.`,
    fixes: () => [removeThinkingFrom(request, stale)],
  };
}
