// An API on loopback that checks each request without the product's help, and then treats it as the seed says.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as pause } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { faultsOf } from '../../support/generate';
import { sse } from '../../support/replies';
import { text } from '../../support/requests';
import { failure, messageWith } from '../../support/sandbox';
import { staleThinkingAt } from '../support';
import { BOUND_MODEL, digestOf, fateOf, OWN_MAX_TOKENS, replyTo, secretOf, secretsIn, TIMEOUT_MS } from './script';

/** Marks the text of a side call that did not end normally. */
const UNFIT = 'unfit-text';
const SUMMARY = 'written-text';

const blocksOf = (content = []) => (typeof content === 'string' ? [text(content)] : content);
const signedPartOf = ({ type, text: said, name, input, content }) => [
  type,
  said?.trim(),
  name,
  input,
  blocksOf(content).map(signedPartOf),
];

/** A signature holds all that came before it but the thinking, and names the thinking before it. */
function checkSignatures({ tools, system, messages }) {
  let prefix = digestOf([
    (tools ?? []).map(({ name, description }) => `${name}: ${description}`).sort((a, b) => a.localeCompare(b)),
    blocksOf(system).map(signedPartOf),
  ]);
  let [previous, count, staleAt] = ['', 0, -1];
  for (const [block, index] of messages.flatMap(({ content }, at) => blocksOf(content).map((each) => [each, at]))) {
    if (block.type !== 'thinking') prefix = digestOf([prefix, signedPartOf(block)]);
    else {
      const [signedFor, signedAfter] = block.signature.split(':');
      if (staleAt < 0 && (signedFor !== prefix || (previous !== '' && signedAfter !== previous))) staleAt = index;
      [previous, count] = [signedFor, count + 1];
    }
  }
  return { staleAt, count, next: `${prefix}:${previous}` };
}

function eventsOf({ content, stop_reason, ...message }) {
  const blockEvents = content.flatMap((block, index) => [
    { type: 'content_block_start', index, content_block: block.type === 'text' ? text('') : block },
    ...(block.text?.match(/.{1,80}/g) ?? []).map((part) => ({
      type: 'content_block_delta',
      index,
      delta: { type: 'text_delta', text: part },
    })),
    { type: 'content_block_stop', index },
  ]);
  return [
    { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
    ...blockEvents,
    { type: 'message_delta', delta: { stop_reason }, usage: message.usage },
    { type: 'message_stop' },
  ];
}

/** `count` tallies what happened, and `fault` what must not. A call says whose it is in headers, which side calls copy. */
export async function startStandIn(count: (what: string) => void, fault: (kind: string, where: string) => void) {
  /** Of the application's calls that have not been answered yet. */
  const sideCallsByCall = new Map<string, { count: number; hasStalled: boolean }>();
  /** By the id of its last reply. */
  const threads = new Map();
  let writtenCount = 0;

  function joined(body) {
    if (body.thread?.type !== 'continue') return body;
    count('calls that continue a thread');
    const held = threads.get(body.thread.previous_message_id);
    // The breakpoints on the messages that the server holds do not count towards the limit.
    const earlier = JSON.parse(JSON.stringify(held.messages), (key, value) =>
      key === 'cache_control' ? undefined : value,
    );
    return { ...held, ...body, messages: [...earlier, ...body.messages] };
  }

  function check(sent: string, body, headers) {
    const where = `call ${headers['x-call']} under ${headers['x-spec']}`;
    if (secretsIn(sent).some((secret) => secret !== secretOf(headers['x-user']))) fault("another user's secret", where);
    if (sent.includes(UNFIT) || /placeholder/i.test(sent)) fault('a refused, cut or unwritten text', where);
    if (sent.includes(SUMMARY)) count('requests with a written text');
    const signatures = checkSignatures(body);
    const isBound = body.model === BOUND_MODEL;
    if (isBound && signatures.count > 0) count('requests with signed thinking');
    const faults = faultsOf(body);
    for (const each of faults) fault(`rejected: ${each}`, where);
    const stale = isBound && signatures.staleAt >= 0 ? staleThinkingAt(signatures.staleAt) : undefined;
    // Under one recipe and without threads, the guard alone must be enough.
    if (stale && headers['x-may-be-stale']) count('rejections of stale thinking');
    else if (stale) fault('rejected: stale thinking', where);
    return { rejection: faults[0] ?? stale, signature: signatures.next };
  }

  function answerSideCall(sent: string, callId: string, response) {
    const earlier = sideCallsByCall.get(callId) ?? { count: 0, hasStalled: false };
    const fate = fateOf(callId, earlier.count);
    sideCallsByCall.set(callId, { count: earlier.count + 1, hasStalled: earlier.hasStalled || fate === 'stalls' });
    count(`side call ${fate}`);
    if (fate === 'stalls') return undefined;
    if (fate === 'fails') return failure(response, 529, 'overloaded_error');
    // Like a model, it repeats what it saw, and never in the same words.
    if (fate === 'answers') return messageWith(`${SUMMARY} ${writtenCount++}: ${secretsIn(sent).join(' ')}`);
    return messageWith(UNFIT, { stop_reason: fate === 'cuts' ? 'max_tokens' : 'refusal' });
  }

  async function answerOwnCall(body, callId: string, signature: string, response) {
    const fate = fateOf(callId);
    count(`call ${fate}`);
    if (fate === 'fails') return failure(response, 500);
    const content = fate === 'refuses' ? [] : [{ type: 'thinking', thinking: callId, signature }, ...replyTo(callId)];
    const [id, goesOn] = [`msg_${callId}`, body.thread && content.at(-1)?.type === 'tool_use'];
    const stopReason = goesOn ? 'tool_use' : 'end_turn';
    const message = messageWith('', { id, content, stop_reason: fate === 'refuses' ? 'refusal' : stopReason });
    threads.delete(body.thread?.previous_message_id);
    if (goesOn) threads.set(id, { ...body, messages: [...body.messages, { role: 'assistant', content }] });
    const whole = body.stream ? sse(eventsOf(message)) : JSON.stringify(message);
    if (body.stream) response.setHeader('content-type', 'text/event-stream');
    await new Promise((resolve) => response.write(whole.slice(0, whole.length / 2), resolve));
    await pause(fate === 'stalls' ? 300 : 5);
    // The reply outlasts the client's timer for a side call that hangs, which must not take the reply with it.
    if (body.stream && sideCallsByCall.get(callId)?.hasStalled) await pause(TIMEOUT_MS + 200);
    sideCallsByCall.delete(callId);
    if (fate === 'cuts') response.destroy();
    else response.end(whole.slice(whole.length / 2));
    return undefined;
  }

  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    const { headers } = request;
    const sent = Buffer.concat(await request.toArray().catch(() => [])).toString();
    if (!request.complete) return;
    const [body, callId] = [joined(JSON.parse(sent)), String(headers['x-call'])];
    const { rejection, signature } = check(sent, body, headers);
    const isOwn = body.max_tokens === OWN_MAX_TOKENS;
    if (isOwn && digestOf({ ...body, stream: undefined }) !== headers['x-digest'])
      count(`changed by ${String(headers['x-spec'])}`);
    response.setHeader('content-type', 'application/json');
    const answer = () =>
      isOwn ? answerOwnCall(body, callId, signature, response) : answerSideCall(sent, callId, response);
    const json = rejection ? failure(response, 400, 'invalid_request_error', rejection) : await answer();
    if (json) response.end(JSON.stringify(json));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
