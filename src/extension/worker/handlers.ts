import type { TextCounter } from '../../core';
import { createNodeHost } from '../../node/host';
import type { Handlers } from '../../rpc';
import { OpenFiles } from '../../service/editor/open-file';
import type { WorkerApi, WorkerData } from './api';
import { editingHandlers } from './editing';
import { folderHandlers } from './folders';
import { previewHandlers } from './previewing';

export function createHandlers(counter: TextCounter, { storageFolder }: WorkerData): Handlers<WorkerApi> {
  const host = createNodeHost(counter, storageFolder);
  const files = new OpenFiles(host);
  return {
    setText: ({ uri, text, isAppended }) => files.open(uri).text[isAppended ? 'append' : 'set'](text),
    setBaseline: ({ uri, text }) => {
      files.open(uri).baseline = { text };
    },
    readFile: ({ uri, file }, { onProgress }) => files.open(uri).text.readFile(host.files, file, onProgress),
    close: ({ uri }) => files.close(uri),
    ...editingHandlers(files),
    ...previewHandlers(files),
    ...folderHandlers(host),
  };
}
