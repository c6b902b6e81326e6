import { askOnline, countOnline, type OnlineQuestion, writeOnline } from '../online';
import type { OnlineJob, Selection } from './questions';
import type { Preview } from './preview';

const QUESTIONS = { count: countOnline, write: writeOnline, ask: askOnline };

export async function onlineQuestionOf(
  preview: Preview,
  { job, scenario, index }: Selection & { job: OnlineJob },
): Promise<OnlineQuestion<unknown>> {
  const subject = {
    ...(await preview.subject(scenario)),
    bench: await preview.bench(),
    index: preview.shownIndex(index),
  };
  return QUESTIONS[job](preview.host, subject);
}
