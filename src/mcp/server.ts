// The entry of dist/mcp.js, the only bundle that holds the MCP SDK. The engine is handed in, so it is not bundled twice.
import { fromJsonSchema, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { ToolDescription, ToolResult } from '../service/agents/tools';
import type { Watch } from '../service/watch';

export interface Served {
  readonly version: string;
  readonly instructions: string;
  readonly tools: readonly ToolDescription[];
  readonly call: (name: string, input: unknown, watch: Watch) => Promise<ToolResult>;
}

const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const LEAST_MS_BETWEEN_PROGRESS = 1000;

/** Serves on standard input and output until the client closes them. */
export function serveTools({ version, instructions, tools, call }: Served): void {
  serveStdio(() => {
    const server = new McpServer({ name: 'prefix-lens', version }, { instructions });
    for (const { name, title, description, inputSchema } of tools) {
      const config = { title, description, inputSchema: fromJsonSchema(inputSchema), annotations: READ_ONLY };
      server.registerTool(name, config, async (input, { mcpReq: { signal, notify, _meta } }) => {
        const progressToken = _meta?.progressToken;
        let [progress, toldAtMs] = [0, -Infinity];
        // A job's share starts again with each of its stages, but the protocol wants a number that only grows.
        const onProgress = (): void => {
          if (progressToken === undefined || performance.now() - toldAtMs < LEAST_MS_BETWEEN_PROGRESS) return;
          toldAtMs = performance.now();
          const params = { progressToken, progress: ++progress };
          notify({ method: 'notifications/progress', params }).catch(() => undefined);
        };
        const { text, isError } = await call(name, input, { signal, onProgress });
        return { content: [{ type: 'text', text }], isError };
      });
    }
    return server;
  });
}
