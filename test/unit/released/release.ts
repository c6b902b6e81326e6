// Files that releases stored. A failure here loses a user's file or makes them pay again: fix the product, not the fixtures.
import { cpSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { sandbox } from '../support/sandbox';

const fixture = (name: string) => path.join(import.meta.dirname, 'fixtures', name);

export const fixtureText = (name: string) => readFileSync(fixture(name), 'utf8');

export const released = (name: string) => JSON.parse(fixtureText(`${name}.json`));

/** The files that the release was run on, in a home that holds the results it paid for. */
export function releasedProject({ hasResults = true } = {}) {
  const project = sandbox();
  cpSync(fixture('project'), project.path('.'), { recursive: true });
  if (hasResults) cpSync(fixture('results.jsonl'), path.join(project.root, '.cache', 'prefix-lens', 'results.jsonl'));
  return project;
}
