import { askProvider } from '../ask-provider';

export const misplacedSystemMessage = askProvider('misplaced-system-message', 'Misplaced system message');
