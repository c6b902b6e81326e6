import { newAttemptName } from '../../node/attempt-name';
import { drive } from '../../service/drive';
import { loggedPromptsOf } from '../../service/ship/code/logged-prompts';
import { planText } from '../../core';
import type { Handlers } from '../../rpc';
import { OpenFiles } from '../../service/editor/open-file';
import { statusOf } from '../../service/editor/status';
import type { OnlineQuestion } from '../../service/online';
import { planFromSizes } from '../../service/plan';
import { bodiesOf } from '../../service/preview/bodies';
import { exportOf } from '../../service/preview/compare';
import { firstPassOf } from '../../service/preview/first-pass';
import { COMPRESSED_FILE, formattedRecordAt } from '../../service/preview/formatted-record';
import { onlineQuestionOf } from '../../service/preview/online';
import { openPreview, previewOf } from '../../service/preview/open';
import { queriesOf } from '../../service/preview/queries';
import { Preview } from '../../service/preview/preview';
import type { WorkerApi } from './api';

type PreviewApi = Pick<
  WorkerApi,
  | 'firstPass'
  | 'preview'
  | 'status'
  | 'query'
  | 'bodies'
  | 'formatRecord'
  | 'exportComparison'
  | 'loggedPrompts'
  | 'plan'
  | 'planJob'
  | 'runJob'
  | 'dropJob'
>;

export function previewHandlers(files: OpenFiles): Handlers<PreviewApi> {
  const previewAt = (uri: string): Preview => previewOf(files.find(uri));
  let planned: OnlineQuestion<unknown> | undefined;
  return {
    firstPass: ({ uri, ...context }, watch) => firstPassOf(files.open(uri), context, watch),
    preview({ uri, ...context }, watch) {
      const file = files.open(uri);
      return file.inTurn(() => openPreview(file, context, watch));
    },
    status({ uri }) {
      const { preview, host } = files.find(uri);
      return preview && statusOf(preview.traffic.analysis, host.results);
    },
    // The extension has checked the parameters against the method.
    query: ({ uri, method, params }, watch) => queriesOf(previewAt(uri))[method](params as never, watch),
    bodies: ({ uri, ...selection }, watch) => bodiesOf(previewAt(uri), selection, watch),
    formatRecord({ uri, range, recordUri }) {
      const record = formattedRecordAt(files.find(uri), range, COMPRESSED_FILE.test(uri));
      if (record) files.open(recordUri).record = record;
      return record && { text: record.text, range: record.range };
    },
    exportComparison: ({ uri, format, ...comparing }, watch) => exportOf(previewAt(uri), comparing, format, watch),
    loggedPrompts: ({ uri, fingerprints }, watch) =>
      drive(loggedPromptsOf(previewAt(uri).traffic, fingerprints), files.host, watch),
    async plan({ config, model, traffic }, watch) {
      const { plan } = await planFromSizes(files.host, config, model, traffic, watch);
      return { sentences: planText(plan), spec: plan.spec };
    },
    async planJob({ uri, ...job }, watch) {
      planned = await onlineQuestionOf(previewAt(uri), { ...job, attempt: newAttemptName() }, watch);
      const consent = planned.describe(job.baseUrl);
      return consent === undefined ? { outcome: planned.outcome() } : { consent };
    },
    async runJob({ connection }, watch) {
      const question = planned;
      planned = undefined;
      if (!question) throw new Error('The analysis was restarted, so nothing was sent. Run the command again.');
      await question.send(connection, watch);
      return question.outcome();
    },
    dropJob() {
      planned = undefined;
    },
  };
}
