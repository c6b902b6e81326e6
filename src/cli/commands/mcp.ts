import path from 'node:path';
import { Command } from 'commander';
import { version } from '../../../package.json';
import { createConfinedHost } from '../../node/confined-host';
import { loadCounter } from '../../node/counter';
import { nodeFiles } from '../../node/files';
import { pathText, QUOTING_NOTE } from '../../service/agents/quoting';
import { callTool, describeTools } from '../../service/agents/tools';
import { inFile } from '../../service/files/file-error';
import { agentsOption, claudeCodeOption, type LogOptions, logPathsOf } from '../log-paths';

export const mcpCommand = new Command('mcp')
  .description('serve read-only tools to a coding agent, over MCP on standard input and output')
  .argument('[folders...]', 'the only folders that the tools may read (default: the working folder)')
  .addOption(agentsOption())
  .addOption(claudeCodeOption())
  .action(async (named: string[], options: LogOptions) => {
    const folders = logPathsOf(named.length > 0 ? named : ['.'], options).map((folder) => path.resolve(folder));
    for (const folder of folders)
      if (!(await inFile(folder, () => nodeFiles.isFolder(folder))))
        throw new Error(`${folder}: This is a file. Name the folder that holds it.`);
    const host = createConfinedHost(loadCounter(), folders);
    const { serveTools } = await import('../../mcp/server');
    serveTools({
      version,
      instructions: `Prompt-cache and context analysis, offline. The tools read only under ${folders.map(pathText).join(', ')}, and a relative path starts there. ${QUOTING_NOTE}`,
      tools: describeTools(),
      call: (name, input, watch) => callTool(host, { name, input, folders }, watch),
    });
  });
