import type { Handlers } from '../../rpc';
import { checkFile } from '../../service/editor/check';
import { breakpointPlanOf, fixesAt } from '../../service/editor/fixes';
import { hoverAt } from '../../service/editor/hover';
import { OpenFile, OpenFiles } from '../../service/editor/open-file';
import type { WorkerApi } from './api';

type EditingApi = Pick<WorkerApi, 'check' | 'hover' | 'fixes' | 'placeBreakpoints'>;

export function editingHandlers(files: OpenFiles): Handlers<EditingApi> {
  const ask = <Result>(uri: string, question: (file: OpenFile) => Result | Promise<Result>): Promise<Result> => {
    const file = files.find(uri);
    return file.inTurn(() => question(file));
  };
  return {
    check({ uri, ...context }, watch) {
      const file = files.open(uri);
      return file.inTurn(() => checkFile(file, context, watch));
    },
    hover: ({ uri, offset }) => ask(uri, (file) => hoverAt(file, offset)),
    fixes: ({ uri, startOffset, endOffset }) => ask(uri, (file) => fixesAt(file, startOffset, endOffset)),
    placeBreakpoints: ({ uri }) => ask(uri, breakpointPlanOf),
  };
}
