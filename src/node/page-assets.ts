import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { PageAssets } from '../service/page/html';

/** The build puts them beside the running bundle. */
export function pageAssets(): PageAssets {
  const read = (name: string): string => readFileSync(path.join(__dirname, name), 'utf8');
  return { script: read('page.js'), styles: read('page.css') };
}
