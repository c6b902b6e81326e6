// The licences of everything that the bundles contain.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { readJson } from './run.mjs';

function packageNotice(folder) {
  const { name, version, license } = readJson(path.join(folder, 'package.json'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(path.join(folder, file), 'utf8').trim());
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled but states no licence.`);
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** `otherNotices` are for what is shipped without passing through esbuild. */
export function thirdPartyNotices(metafiles, otherNotices = []) {
  const folders = metafiles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []);
  const notices = [...new Set(folders)].map(packageNotice).sort((a, b) => a.localeCompare(b, 'en'));
  return `${['Prefix Lens contains the following work by others.', ...notices, ...otherNotices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
