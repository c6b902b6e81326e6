import { askProvider } from '../ask-provider';

export const invalidContent = askProvider('invalid-content', 'Invalid content');
