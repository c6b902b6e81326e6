import { askOnline, countOnline, type OnlineQuestion, writeOnline } from '../online';
import type { OnlineJob, Selection } from './questions';
import type { Session } from './session';

const QUESTIONS = { count: countOnline, write: writeOnline, ask: askOnline };

export async function onlineQuestionOf(
  session: Session,
  { job, scenario, index }: Selection & { job: OnlineJob },
): Promise<OnlineQuestion<unknown>> {
  const subject = {
    ...(await session.subject(scenario)),
    bench: await session.bench(),
    index: session.shownIndex(index),
  };
  return QUESTIONS[job](session.host, subject);
}
