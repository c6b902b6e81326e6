import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { ACTION_PARAMS, type HostApi, QUERY_PARAMS, type WebviewApi } from '../../protocol';
import { type Handlers, Rpc } from '../../rpc';

export const VIEW_TYPE = 'prefixLens.preview';

// The hash of no text. The toolkit adds an empty style element, and fills it through the object model.
const EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='";
const PARAMS = { ...QUERY_PARAMS, ...ACTION_PARAMS };

/** Loads the page into a panel. The page shows transcript text, so every call from it is checked. */
export function connectPanel(
  panel: vscode.WebviewPanel,
  extensionUri: vscode.Uri,
  handlers: Partial<Handlers<HostApi>>,
): Rpc<WebviewApi, HostApi> {
  const { webview } = panel;
  const dist = vscode.Uri.joinPath(extensionUri, 'dist');
  const rpc = new Rpc<WebviewApi, HostApi>(
    (envelope) => void webview.postMessage(envelope),
    handlers as Handlers<HostApi>,
    (method, params) => {
      if (!PARAMS[method].safeParse(params).success) throw new Error(`The parameters of ${method} are not valid.`);
    },
  );
  const subscription = webview.onDidReceiveMessage((message) => rpc.receive(message));
  panel.onDidDispose(() => {
    subscription.dispose();
    rpc.close('The panel was closed.');
  });
  const nonce = randomBytes(16).toString('hex');
  const addressOf = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'icon.png');
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource} ${EMPTY_STYLE}; script-src 'nonce-${nonce}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Prefix Lens</title>
<link rel="stylesheet" href="${addressOf('webview.css')}">
</head>
<body><div id="app"></div><script nonce="${nonce}" src="${addressOf('webview.js')}"></script></body>
</html>`;
  return rpc;
}

export function createPanel(title: string, viewColumn: vscode.ViewColumn): vscode.WebviewPanel {
  return vscode.window.createWebviewPanel(VIEW_TYPE, title, viewColumn, { retainContextWhenHidden: true });
}
