import { askProvider } from '../ask-provider';

export const invalidTools = askProvider('invalid-tools', 'Invalid or missing tool definition');
