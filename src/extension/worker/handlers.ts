import type { TextCounter } from '../../core';
import { createConfinedHost } from '../../node/confined-host';
import { createNodeHost } from '../../node/host';
import type { Handlers } from '../../rpc';
import { callTool } from '../../service/agents/tools';
import { OpenFiles } from '../../service/editor/open-file';
import type { ReportAids } from '../../service/host';
import { locateInSource } from '../../service/locate';
import type { WorkerApi, WorkerData } from './api';
import { editingHandlers } from './editing';
import { folderHandlers } from './folders';
import { previewHandlers } from './previewing';

export function createHandlers(
  counter: TextCounter,
  { storageFolder }: WorkerData,
  aids?: ReportAids,
): Handlers<WorkerApi> {
  const host = createNodeHost(counter, storageFolder, aids);
  const files = new OpenFiles(host);
  return {
    setText: ({ uri, text, replaces }) =>
      replaces ? files.open(uri).text.replace(...replaces, text) : files.open(uri).text.set(text),
    setBaseline: ({ uri, text }) => {
      files.open(uri).baseline = { text };
    },
    readFile: ({ uri, file }, { onProgress }) => files.open(uri).text.readFile(host.files, file, onProgress),
    close: ({ uri }) => files.close(uri),
    locate: (question, watch) => locateInSource(host, question, watch),
    callTool: (call, watch) => callTool(createConfinedHost(counter, call.folders), call, watch),
    ...editingHandlers(files),
    ...previewHandlers(files),
    ...folderHandlers(host),
  };
}
