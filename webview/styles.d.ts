// esbuild gathers every imported style sheet into dist/webview.css.
declare module '*.css';
