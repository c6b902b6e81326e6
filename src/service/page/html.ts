import type { FileKind } from '../files/file-kinds';
import type { SharedPage } from './views';

export interface PageAssets {
  readonly script: string;
  readonly styles: string;
}

const GENERATOR = '<meta name="generator" content="Prefix Lens">';
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

/** Someone's own HTML is never written over. */
export const SHARED_PAGE: FileKind = {
  name: 'a page that Prefix Lens wrote (.html)',
  recognises: (text) => text.startsWith('<!doctype html>') && text.includes(GENERATOR),
  mayBeNamed: (file) => /(\.html?|(^|[/\\])[^./\\]+)$/i.test(file),
};

/** One file that needs no other. Its policy forbids the browser to load anything. */
export function htmlOf(page: SharedPage, { script, styles }: PageAssets): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${GENERATOR}
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Model spend and savings</title>
<style>${styles}</style>
</head>
<body class="vscode-light">
<noscript>This page draws its figures with a script. Save it, and open it in a browser.</noscript>
<script id="figures" type="application/json">${JSON.stringify(page).replaceAll('<', '\\u003c')}</script>
<script>${script}</script>
</body>
</html>
`;
}
