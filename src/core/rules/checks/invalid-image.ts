import { askProvider } from '../ask-provider';

export const invalidImage = askProvider('invalid-image', 'Invalid image');
