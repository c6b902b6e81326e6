import type { Step } from '../../stepper/step';
import { asObject, type HistoryNode, type JsonPath, nodesOf, rangeOf, renderBlock, within } from '../../transcript';
import { excerptOf } from '../../wording';
import type { Place, Rule } from '../rule';
import { atBlock, atMessage, locatedIn } from '../../providers/runs';

const MOST_QUOTED_CHARACTERS = 600;
const IN_MESSAGES = /\bmessages[.[](\d+)\]?(?:\.content[.[](\d+))?/;
const DOTTED_NAME = /[a-z_]+(?:\.\w+)*(?=[:`])/g;
/** The check of the body's shape runs before any messages are merged, so it counts them as they are written. */
const SHAPE_ERROR = /Extra inputs|Field required|(Input|String|List) should|does not match/;

export const recordedRejection: Rule = {
  id: 'recorded-rejection',
  title: 'Rejected by the API',
  severity: 'error',
  *check({ analysis: { steps, scenario, transcript } }) {
    // The server judged the request for its own model.
    if (scenario.model !== undefined) return;
    for (const request of steps.filter(({ call }) => call.isRejected)) {
      const text = request.call.rejectionText ?? '';
      yield {
        ...(placeInMessages(request, text) ?? placeOutside(request, text)),
        group: text,
        message: text
          ? `The API rejected this request and said: ${quote(text)}`
          : 'The API rejected this request. The log does not hold its reason, so record the body of error responses too.',
      };
    }
    for (const { text, range } of transcript.rejections ?? [])
      yield {
        request: null,
        path: [],
        range,
        group: text,
        message: `The API rejected a request here and said: ${quote(text)} If it comes back, rewind to before it or start a new conversation. If it names a tool, turn that tool's MCP server off.`,
      };
  },
};

function quote(text: string): string {
  return `"${excerptOf(text, MOST_QUOTED_CHARACTERS)}"`;
}

function placeInMessages(request: Step, text: string): Place | undefined {
  const [, messageIndex, blockIndex] = IN_MESSAGES.exec(text) ?? [];
  if (messageIndex === undefined) return undefined;
  const nodes = nodesOf(request.layout.request.history);
  const merged = SHAPE_ERROR.test(text) ? undefined : mergedMessages(nodes)[Number(messageIndex)];
  const named = merged ?? nodes.slice(Number(messageIndex), Number(messageIndex) + 1);
  const located = named.flatMap(locatedIn)[Number(blockIndex)];
  return located ? atBlock(request, located) : named[0] && atMessage(request, named[0]);
}

/** As the server counts them: a system message or a neighbour of the same role joins the message before it. */
function mergedMessages(nodes: readonly HistoryNode[]): HistoryNode[][] {
  const merged: HistoryNode[][] = [];
  for (const node of nodes) {
    const last = merged.at(-1);
    if (last && [last[0]?.message.role, 'system'].includes(node.message.role)) last.push(node);
    else merged.push([node]);
  }
  return merged;
}

function placeOutside(request: Step, text: string): Place {
  const { params, tools, system, model, source } = request.layout.request;
  const body = { ...params, model, tools: tools.map(renderBlock), system: system.map(renderBlock), messages: [] };
  const path = (text.match(DOTTED_NAME) ?? []).map((name) => pathIn(body, name)).find(({ length }) => length > 0);
  // With no place named, one word is underlined instead of the whole request.
  return path ? { request, path } : { request, path: [], range: () => source && rangeOf(within(source, 'model')) };
}

/** The server's paths also hold the names of types, such as `custom`, which are no keys of the body. */
function pathIn(body: unknown, dottedName: string): JsonPath {
  const path: (string | number)[] = [];
  let value = body;
  for (const key of dottedName.split('.')) {
    const inner: unknown = Array.isArray(value)
      ? value[Number(key)]
      : new Map(Object.entries(asObject(value))).get(key);
    if (inner === undefined && path.length === 0) break;
    if (inner === undefined) continue;
    path.push(Array.isArray(value) ? Number(key) : key);
    value = inner;
  }
  return path;
}
