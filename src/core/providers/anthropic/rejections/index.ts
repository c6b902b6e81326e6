import type { FindRejections, RejectionKind } from '../../rejection';
import { compactionRejections } from './compaction';
import { contentRejections } from './content';
import { contextManagementRejections } from './context-management';
import { imageRejections } from './images';
import { parameterRejections } from './parameters';
import { serverToolRejections } from './server-tools';
import { systemMessageRejections } from './system-messages';
import { thinkingRejections } from './thinking';
import { toolCallRejections } from './tool-calls';
import { toolRejections } from './tools';

export const CLAUDE_REJECTIONS: Readonly<Record<RejectionKind, FindRejections>> = {
  'broken-server-tool': serverToolRejections,
  'invalid-content': contentRejections,
  'invalid-context-management': contextManagementRejections,
  'invalid-image': imageRejections,
  'invalid-parameter': parameterRejections,
  'invalid-tool-call': toolCallRejections,
  'invalid-tools': toolRejections,
  'misplaced-compaction': compactionRejections,
  'misplaced-system-message': systemMessageRejections,
  'thinking-settings': thinkingRejections,
};
