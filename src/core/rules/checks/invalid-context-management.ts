import { askProvider } from '../ask-provider';

export const invalidContextManagement = askProvider('invalid-context-management', 'Invalid context_management');
