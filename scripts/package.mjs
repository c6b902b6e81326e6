// `npm run package`: makes the VSIX.
import { statSync } from 'node:fs';
import { installDependencies } from './run.mjs';
import { buildVsix, vsixPath } from './vsix.mjs';

installDependencies();
buildVsix();
console.log(`Made ${vsixPath} (${Math.round(statSync(vsixPath).size / 1000)} kB).`);
console.log('Install it with "Extensions: Install from VSIX..." in the command palette.');
