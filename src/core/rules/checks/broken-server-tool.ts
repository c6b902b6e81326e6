import { askProvider } from '../ask-provider';

export const brokenServerTool = askProvider('broken-server-tool', 'Broken server tool call');
