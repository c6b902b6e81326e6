import { askProvider } from '../ask-provider';

export const misplacedCompaction = askProvider('misplaced-compaction', 'Misplaced compaction block');
