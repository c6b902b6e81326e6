import { askProvider } from '../ask-provider';

export const thinkingSettings = askProvider('thinking-settings', 'Forbidden thinking setting');
