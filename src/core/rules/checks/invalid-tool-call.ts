import { askProvider } from '../ask-provider';

export const invalidToolCall = askProvider('invalid-tool-call', 'Invalid tool call or result');
