import { askProvider } from '../ask-provider';

export const invalidParameter = askProvider('invalid-parameter', 'Invalid parameter');
