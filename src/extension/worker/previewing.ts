import { planText } from '../../core';
import type { Handlers } from '../../rpc';
import { OpenFiles } from '../../service/editor/open-file';
import { statusOf } from '../../service/editor/status';
import { planFromTraffic } from '../../service/plan';
import { bodiesOf } from '../../service/preview/bodies';
import { exportOf } from '../../service/preview/compare';
import { onlineQuestionOf } from '../../service/preview/online';
import { openPreview, sessionOf } from '../../service/preview/open';
import { queriesOf } from '../../service/preview/queries';
import { Session } from '../../service/preview/session';
import type { WorkerApi } from './api';

type PreviewApi = Pick<
  WorkerApi,
  'preview' | 'status' | 'query' | 'bodies' | 'exportComparison' | 'plan' | 'describeJob' | 'runJob'
>;

export function previewHandlers(files: OpenFiles): Handlers<PreviewApi> {
  const sessionAt = (uri: string): Session => sessionOf(files.find(uri));
  return {
    preview({ uri, ...context }, watch) {
      const file = files.open(uri);
      return file.inTurn(() => openPreview(file, context, watch));
    },
    status({ uri }) {
      const { session, host } = files.find(uri);
      return session && statusOf(session.recording.analysis, host.results);
    },
    // The extension has checked the parameters against the method.
    query: ({ uri, method, params }, watch) => queriesOf(sessionAt(uri))[method](params as never, watch),
    bodies: ({ uri, ...selection }, watch) => bodiesOf(sessionAt(uri), selection, watch),
    exportComparison: ({ uri, format, ...comparing }, watch) => exportOf(sessionAt(uri), comparing, format, watch),
    plan({ config, model, traffic }) {
      const { plan } = planFromTraffic(config, model, traffic);
      return { sentences: planText(plan), spec: plan.spec };
    },
    describeJob: async ({ uri, baseUrl, ...job }) => (await onlineQuestionOf(sessionAt(uri), job)).describe(baseUrl),
    runJob: async ({ uri, connection, ...job }, watch) =>
      (await onlineQuestionOf(sessionAt(uri), job)).send(connection, watch),
  };
}
