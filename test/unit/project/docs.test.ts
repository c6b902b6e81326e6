import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { root } from '../../../scripts/run.mjs';
import { parseConfig } from '../../../src/core/config/config';
import { parseProbes } from '../../../src/core/config/probe-file';
import { POLICIES, PRESETS } from '../../../src/core/policies/registry';

const read = (file: string) => readFileSync(path.resolve(root, file), 'utf8');
const exampleIn = (page: string) => /```json\s([^`]*)```/.exec(read(page))![1];
const anchorsIn = (file: string) =>
  [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) => title.toLowerCase().replaceAll(' ', '-'));

test('every local link leads somewhere', () => {
  const docs = readdirSync(path.join(root, 'docs'), { recursive: true, encoding: 'utf8' }).map(
    (name) => `docs/${name}`,
  );
  const links = ['README.md', ...docs.filter((name) => name.endsWith('.md'))].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, target, anchor]) => ({
      file: path.resolve(root, target ? path.join(path.dirname(page), target) : page),
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(
    links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsIn(file).includes(anchor))),
  ).toEqual([]);
});

test.each(POLICIES)('$name is documented with its keys and defaults', ({ name, options }) => {
  const sections = read('docs/policies.md').split(/^### /m);
  const [heading, opening] = sections.find((text) => text.startsWith(`${name}\n`))?.split('\n\n') ?? [];
  expect(heading).toBe(name);
  expect(opening.match(/(?<=`)\w+=[\w-]*(?=`)/g) ?? []).toEqual(
    Object.entries(options).map(([key, option]) => `${key}=${String(option.default)}`),
  );
});

test('the page of the command line has every command and flag', async () => {
  const folder = path.join(root, 'src/cli/commands');
  const modules = await Promise.all(readdirSync(folder).map((name) => import(path.join(folder, name))));
  const commands = modules.flatMap((module) => Object.values<Command>(module));
  const page = read('docs/cli.md');
  const [, exceptions, common] = /^All but (.*?) also take ([^.]*)/ms.exec(page)!;
  expect(commands.length).toBeGreaterThan(10);
  for (const command of commands) {
    const row = page.split('\n').find((line) => line.startsWith(`| \`${command.name()} `));
    expect(row, command.name()).toBeDefined();
    const listed = row + (exceptions.includes(`\`${command.name()}\``) ? '' : common);
    expect(new Set(listed.match(/(?<=`)--[\w-]+/g)), command.name()).toEqual(
      new Set(command.options.map(({ long }) => long)),
    );
  }
});

test('the preset and the example files are as the manual says', () => {
  expect(read('docs/policies.md')).toContain(PRESETS['all-trims']);
  expect(parseConfig(exampleIn('docs/configuration.md')).defaultModel).toBe('claude-sonnet-5');
  expect(parseProbes(exampleIn('docs/recipes.md'))).toHaveLength(1);
});
