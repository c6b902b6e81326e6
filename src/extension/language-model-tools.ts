import * as vscode from 'vscode';
import { signalOf, workspaceFolderPaths } from './ui';
import type { Workers } from './workers';

const NAME_PREFIX = 'prefix_lens_';

interface Manifest {
  readonly contributes: { readonly languageModelTools: readonly { name: string; displayName: string }[] };
}

/** The tools of `prefix-lens mcp`, for the editor's own agents. They read only the folders of the workspace. */
export function registerLanguageModelTools(
  { extension }: vscode.ExtensionContext,
  workers: Workers,
): vscode.Disposable[] {
  return (extension.packageJSON as Manifest).contributes.languageModelTools.map(({ name, displayName }) =>
    vscode.lm.registerTool(name, {
      prepareInvocation: () => ({ invocationMessage: `Prefix Lens: ${displayName}` }),
      async invoke({ input }, token) {
        const call = { name: name.slice(NAME_PREFIX.length), input, folders: workspaceFolderPaths() };
        const { text, isError } = await workers.preview.call('callTool', call, { signal: signalOf(token) });
        if (isError) throw new Error(text);
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
      },
    }),
  );
}
