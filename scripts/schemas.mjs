// Writes the JSON schemas of the configuration, probe, recipe and baseline files from the code that reads them.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from './import-source.mjs';
import { root } from './run.mjs';

const { jsonSchemas } = await importSource('src/core/config/json-schemas.ts');
for (const [name, schema] of Object.entries(jsonSchemas())) {
  writeFileSync(path.join(root, 'schemas', name), `${JSON.stringify(schema, null, 2)}\n`);
}
