import { askOnline, countOnline, type OnlineQuestion, writeOnline } from '../online';
import { verifyOnline, type VerifyOptions } from '../verify';
import type { Watch } from '../watch';
import type { OnlineJob, Selection } from './questions';
import type { Preview } from './preview';

const QUESTIONS = { count: countOnline, write: writeOnline, ask: askOnline };

export async function onlineQuestionOf(
  preview: Preview,
  { job, scenario, index, ...options }: Selection & Omit<VerifyOptions, 'withAnswers'> & { job: OnlineJob },
  watch: Watch,
): Promise<OnlineQuestion<unknown>> {
  const subject = await preview.subject(scenario);
  if (job === 'verify' || job === 'verifyAnswers')
    return verifyOnline(preview.host, subject, { ...options, withAnswers: job === 'verifyAnswers' }, watch);
  return QUESTIONS[job](preview.host, { ...subject, bench: await preview.bench(), index: preview.shownIndex(index) });
}
