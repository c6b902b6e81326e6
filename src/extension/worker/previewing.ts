import {
  askJob,
  Catalogue,
  consentText,
  countJob,
  exportComparison,
  type Job,
  type Model,
  planText,
  planWindow,
  ReadError,
  renderBody,
  type Request,
  writeJob,
} from '../../core';
import { compareOf } from '../../preview/compare';
import { queriesOf } from '../../preview/queries';
import { Session } from '../../preview/session';
import { type Handlers, messageOf } from '../../rpc';
import { runJob } from '../../service/online';
import type { JobRequest, WorkerApi } from './api';
import { engineOf, type OpenFiles } from './files';

type PreviewApi = Pick<
  WorkerApi,
  'preview' | 'query' | 'bodies' | 'exportComparison' | 'plan' | 'describeJob' | 'runJob'
>;

export function previewHandlers(files: OpenFiles): Handlers<PreviewApi> {
  const { host } = files;
  const sessionOf = (uri: string): Session => {
    const session = files.find(uri)?.session;
    if (!session) throw new Error('The file has not been read.');
    return session;
  };
  const jobOf = async ({ uri, job, scenario, index }: JobRequest): Promise<Job> => {
    const session = sessionOf(uri);
    if (job === 'count') return countJob(await session.render({ scenario, index }), host.results);
    const subject = await session.subject(scenario);
    return job === 'write' ? writeJob(subject) : askJob(subject, await session.bench());
  };
  return {
    preview({ uri, name, isPrompt, isSaved, config, folder }) {
      const file = files.open(uri);
      try {
        const surroundings = {
          engine: engineOf(config, file.meter),
          config,
          results: host.results,
          files: host.files,
          file: isSaved ? name : undefined,
          folder,
        };
        file.session = new Session(file.text.read(name, isPrompt), surroundings);
        return {};
      } catch (error) {
        const line = error instanceof ReadError ? error.position?.line : undefined;
        return { problem: `${line ? `Line ${line}: ` : ''}${messageOf(error)}` };
      }
    },
    // The extension has checked the parameters against the method.
    query: ({ uri, method, params }, context) => queriesOf(sessionOf(uri))[method](params as never, context),
    async bodies({ uri, ...selection }) {
      const { index, original, layout } = await sessionOf(uri).render(selection);
      const textOf = (request: Request): string => `${JSON.stringify(renderBody(request), null, 2)}\n`;
      return { index, original: textOf(original.request), rendered: textOf(layout.request) };
    },
    async exportComparison({ uri, format, ...comparing }, context) {
      return exportComparison((await compareOf(sessionOf(uri), comparing, context)).comparison, format);
    },
    plan({ config, model, traffic }) {
      const resolve = (id: string | null): Model => new Catalogue(config).resolve(id);
      const plan = planWindow({ ...traffic, tokensPerTurn: Math.max(1, traffic.tokensPerTurn) }, [
        resolve(model ?? null),
        ...(config.fallbackModels ?? []).map(resolve),
      ]);
      return { sentences: planText(plan), spec: plan.spec };
    },
    async describeJob(request) {
      const job = await jobOf(request);
      return job.calls === 0 ? undefined : consentText(job, request.baseUrl);
    },
    runJob: async (request, context) => runJob(host, await jobOf(request), request.connection, context),
  };
}
