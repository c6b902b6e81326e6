import { Command, CommanderError } from 'commander';
import { description, version } from '../../package.json';
import { inPlainWords } from '../node/system-error';
import { messageOf } from '../service/errors';
import { analyzeCommand } from './commands/analyze';
import { checkCommand } from './commands/check';
import { compareCommand } from './commands/compare';
import { contextCommand } from './commands/context';
import { diffCommand, lintCommand } from './commands/lint';
import { mcpCommand } from './commands/mcp';
import { askCommand, countCommand, summarizeCommand } from './commands/online';
import { planCommand } from './commands/plan';
import { recallCommand } from './commands/recall';
import { recommendCommand } from './commands/recommend';
import { recordCommand } from './commands/record';
import { renderCommand } from './commands/render';
import { reportCommand } from './commands/report';
import { shipCommand } from './commands/ship';
import { verifyCommand } from './commands/verify';
import { BAD_USAGE, printError, showProgress } from './output';

const program = new Command('prefix-lens').description(description).version(version).exitOverride();
for (const command of [
  analyzeCommand,
  contextCommand,
  lintCommand,
  diffCommand,
  renderCommand,
  compareCommand,
  reportCommand,
  recommendCommand,
  verifyCommand,
  shipCommand,
  checkCommand,
  recordCommand,
  recallCommand,
  planCommand,
  mcpCommand,
  countCommand,
  summarizeCommand,
  askCommand,
])
  program.addCommand(command.exitOverride());

// A reader that has seen enough, such as `head`, closes the pipe.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : BAD_USAGE));

program.parseAsync().catch((error: unknown) => {
  showProgress();
  // Commander has already printed its own message.
  if (!(error instanceof CommanderError)) printError(`prefix-lens: ${messageOf(inPlainWords(error))}`);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : BAD_USAGE;
});
