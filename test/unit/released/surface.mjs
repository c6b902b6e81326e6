// Describes a public surface as plain data. The same code describes the release and the current build.

/** A command's operands, and its flags by name, from its `--help`. */
export function commandOf(help) {
  const [usage] = help.split('\n');
  const entries = help.slice(help.search(/^Options:/m)).split(/\n(?= {2}-)/);
  const flags = entries.slice(1).flatMap((entry) => {
    const text = entry.split('\n\n')[0].replace(/\s+/g, ' ').trim();
    const [, names, value] = text.match(/^(-[\w-]+(?:, -[\w-]+)*)(?: ([<[])\S+[>\]](?= |$))?/);
    const choices = text.match(/\(choices: ("[^"]*"(?:, "[^"]*")*)/)?.[1];
    const preset = text.match(/default: ("[^"]*"|[\d.]+)\)$/)?.[1];
    const flag = {
      takesValue: value === '<',
      ...(choices && { choices: JSON.parse(`[${choices}]`) }),
      ...(preset && { default: JSON.parse(preset) }),
    };
    return names.split(', ').map((name) => [name, flag]);
  });
  const operands = usage.replace('[options]', '').match(/[<[]\S+/g) ?? [];
  return {
    operands: operands.map((operand) => ({ isRequired: operand.startsWith('<'), isList: operand.includes('...') })),
    flags: Object.fromEntries(flags),
  };
}

const typeOf = (value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

function* entriesOf(value, path) {
  yield [path, value];
  if (typeOf(value) === 'array') for (const item of value) yield* entriesOf(item, `${path}[]`);
  if (typeOf(value) === 'object') for (const key in value) yield* entriesOf(value[key], `${path}.${key}`);
}

function collect(entries) {
  const found = {};
  for (const [path, value] of entries) found[path] = [...new Set([...(found[path] ?? []), value])];
  return found;
}

/** Fields whose value is one of a few that a program may test for. */
const ENUMERATED = /^\$\.(schema|version)$|\.(format|provenance|state|purpose|level)$/;

/** Each field path, such as `$.files[].path`, with the types seen there; and the values of the enumerated ones. */
export function fieldsOf(outputs) {
  const isLog = (output) => /^\{.*\}\n\{/.test(output);
  const documents = outputs.flatMap((output) => (isLog(output) ? output.trim().split('\n') : output));
  const entries = documents.flatMap((document) => [...entriesOf(JSON.parse(document), '$')]);
  return {
    types: collect(entries.map(([path, value]) => [path, typeOf(value)])),
    values: collect(entries.filter(([path]) => ENUMERATED.test(path))),
  };
}

/** What key bindings, settings files, themes and imports refer to in package.json. */
export function manifestOf({ name, publisher, bin, exports, contributes }) {
  const settings = [contributes.configuration].flat().flatMap(({ properties }) => Object.entries(properties));
  return {
    extension: [`${publisher}.${name}`],
    programs: Object.keys(bin),
    entryPoints: Object.keys(exports),
    commands: contributes.commands.map(({ command }) => command),
    views: Object.values(contributes.views).flatMap((views) => views.map(({ id }) => id)),
    colours: contributes.colors.map(({ id }) => id),
    walkthroughs: contributes.walkthroughs.map(({ id }) => id),
    validatedFiles: contributes.jsonValidation.map(({ fileMatch, url }) => ({ fileMatch, url })),
    settings: settings.map(([id, { type, default: preset, scope }]) => ({ id, type, default: preset, scope })),
  };
}

/** The part of an online command's JSON that was paid for. */
export function paidPartOf({ tokens, written, answers }) {
  return (
    tokens ??
    written?.map(({ request, purpose, text, latencyMs }) => ({ request, purpose, text, latencyMs })) ??
    answers.map(({ text }) => text)
  );
}
