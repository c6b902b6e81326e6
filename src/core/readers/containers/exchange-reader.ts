import { endpointOf } from '../../providers/endpoint';
import { asObject, asString, type Call, nameIn, type Request, type Source, withRequest } from '../../transcript';
import { SOME_GEMINI } from '../dialects/gemini';
import { readBetas } from '../dialects/messages-body';
import { conversationOf } from '../dialects/registry';
import { SOME_GPT } from '../dialects/openai-responses';
import type { Recogniser, RecordReader, ReportProblem } from '../format';
import { NOWHERE } from '../json/items';
import { readTimestamp } from '../timestamp';
import { type Exchange, exchangeOf, isRejection } from './exchange';
import { Threads } from './threads';

const MODEL_ENDPOINT = /(\/v1\/(messages|responses)|\/chat\/completions|\/converse(-stream)?|generateContent)(\?|$)/i;
const AZURE = /\.azure\.com\/|\/deployments\//i;

/** A request body or a list of messages, alone or with its response, in any dialect. */
export const recogniseExchange: Recogniser = (record) => {
  const exchange = exchangeOf(record, NOWHERE);
  if (!exchange) return undefined;
  return {
    id: formatIdOf(record, exchange),
    kind: exchange.bodyPath.join().startsWith('request') ? 'log' : 'body',
    caveat: exchange.dialect.caveat,
    createReader: (report) => new ExchangeReader(report),
  };
};

function formatIdOf(record: unknown, { dialect, bodyPath }: Exchange): string {
  const { trajectory, trajectory_format: trajectoryFormat } = asObject(record);
  if (trajectory || trajectoryFormat) return trajectory ? 'swe-agent' : 'mini-swe-agent';
  if (bodyPath.length > 1 || /body/i.test(String(bodyPath[0]).slice(1))) return 'captured-traffic';
  if (dialect.id !== 'anthropic-messages') return dialect.id;
  return Array.isArray(record) ? 'message-array' : bodyPath[0] === 'request' ? 'request-log' : dialect.id;
}

export class ExchangeReader implements RecordReader {
  private readonly read: Call[] = [];
  private readonly threads = new Threads();
  private readonly profiles = new Map<string, string>();

  constructor(private readonly report: ReportProblem) {}

  add(record: unknown, source: Source): void {
    const exchange = exchangeOf(record, source);
    if (!exchange) {
      if (!isOtherTraffic(record)) this.report('This record holds no whole request, so it was skipped.', source);
      return;
    }
    const { status = 200 } = exchange;
    if (/count[_-]?tokens/i.test(exchange.url) || (status >= 400 && !isRejection(status))) return;
    for (const read of callsOf(exchange, this.profiles, this.report)) this.read.push(this.threads.join(read));
  }

  calls(): Call[] {
    return [...this.read];
  }

  takeCalls(): Call[] {
    return this.read.splice(0);
  }
}

/** Captured traffic holds calls to other endpoints too. */
function isOtherTraffic(record: unknown): boolean {
  const { url, method = 'POST' } = { ...asObject(asObject(record).request), ...asObject(record) };
  return typeof url === 'string' && !(MODEL_ENDPOINT.test(url) && nameIn(method).toUpperCase() === 'POST');
}

function callsOf(exchange: Exchange, profiles: Map<string, string>, report: ReportProblem): Call[] {
  const { dialect, body, response, timestamp, url, status, apiVersion, recordingId, error } = exchange;
  const calls = dialect.read(conversationOf(body.value, body.source));
  const [call] = calls;
  if (!call || call.reply) return calls;
  const { request } = call;
  const named = request.model === SOME_GEMINI ? null : request.model;
  const answered = asString(response?.value.model ?? response?.value.modelVersion) || undefined;
  const model =
    dialect.id.startsWith('openai') && AZURE.test(url)
      ? deployedModelOf(modelInUrl(url) ?? named ?? SOME_GPT, answered, profiles)
      : modelOf(named ?? modelInUrl(url), answered, profiles);
  const endpoint = endpointOf(url);
  const isRejected = isRejection(status) || error?.type === 'invalid_request_error';
  const servedBy = asString(response?.value.provider) ?? /^https?:\/\/(?:[^/]*@)?([^/:?]+)/.exec(url)?.[1];
  return [
    {
      ...withRequest(call, {
        ...model,
        betas: [...new Set([...request.betas, ...readBetas(exchange.betas)])],
      }),
      timeMs: readTimestamp(timestamp.value, timestamp.source, report),
      reply: response && dialect.readReply?.(response.value, response.source),
      dialect: dialect.id,
      ...(isRejected && { isRejected, rejectionText: error?.text }),
      ...(servedBy && { servedBy }),
      ...(apiVersion && { apiVersion }),
      ...(recordingId && { recordingId }),
      ...(endpoint && { endpoint }),
    },
  ];
}

/** Some Bedrock ARNs name no model. Only a reply tells which is behind one, so `profiles` remembers it for calls without. */
function modelOf(
  asked: string | undefined,
  answered: string | undefined,
  profiles: Map<string, string>,
): Partial<Pick<Request, 'model' | 'profile'>> {
  if (asked === undefined) return answered === undefined ? {} : { model: answered };
  if (!/:(application-inference-profile|provisioned-model)\//.test(asked)) return { model: asked };
  if (answered) profiles.set(asked, answered);
  const model = profiles.get(asked) ?? asked;
  return model === asked ? { model } : { model, profile: asked };
}

/** On Azure a request names a deployment, which its owner may call anything. */
function deployedModelOf(
  deployment: string,
  answered: string | undefined,
  profiles: Map<string, string>,
): Pick<Request, 'model'> {
  if (answered) profiles.set(deployment, answered);
  return { model: profiles.get(deployment) ?? deployment };
}

/** Bedrock, Vertex, Gemini and Azure name the model in the path. */
function modelInUrl(url: string): string | undefined {
  const written = /\/model\/(.+)\/(?:converse|invoke)|\/models\/([^/:]+):|\/deployments\/([^/]+)\/chat/.exec(url);
  return (written?.[1] ?? written?.[2] ?? written?.[3])?.replace(/%([\da-f]{2})/gi, (_, code: string) =>
    String.fromCharCode(parseInt(code, 16)),
  );
}
