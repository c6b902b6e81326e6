import type { BodyStep, Step } from '../../stepper/step';
import { eachRequest, type Rule } from '../rule';
import { atMessage, isSavedChat, runsOf } from '../../providers/runs';

export const prefill: Rule = {
  id: 'prefill',
  title: 'Prefill on a model without it',
  severity: 'error',
  check: eachRequest('unproven', function* (request, { steps }) {
    const { model, request: body } = request.layout;
    const last = body.history;
    if (last?.message.role !== 'assistant' || last.message.blocks.at(-1)?.type !== 'text') return;
    if (model.supportsPrefill !== false || isSavedChat(request) || body.params.compaction) return;
    if (resumesTurn(request, steps)) return;
    yield {
      ...atMessage(request, last),
      group: '',
      message: `${model.name} does not take a prefill: the last message must not be the assistant's.`,
    };
  }),
};

/** A reply that was paused, compacted or refused partway is sent back as the last message, to be continued. */
function resumesTurn(request: BodyStep, steps: readonly Step[]): boolean {
  const { params } = request.layout.request;
  const blocks =
    runsOf(request)
      .at(-1)
      ?.blocks.map(({ block }) => block) ?? [];
  const endHash = blocks.at(-1)?.hash;
  return (
    Boolean(params.fallback_credit_token ?? params.resumption) ||
    blocks.some(({ type }) => /_tool_(use|result)$|^compaction$/.test(type)) ||
    steps.some(({ call: { reply } }) => reply?.isPaused && reply.message?.blocks.at(-1)?.hash === endHash)
  );
}
