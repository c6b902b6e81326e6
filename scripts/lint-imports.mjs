// Rules for oxlint that keep imports flowing one way. They resolve each path, which a pattern over its text cannot do.
import path from 'node:path';

/** A folder of the core imports only those before it. The files directly in `src/core` are open to all. */
const FOLDERS = [
  'transcript',
  'providers',
  'readers',
  'stepper',
  'traffic',
  'templates',
  'context',
  'report',
  'baseline',
  'policies',
  'replay',
  'recipes',
  'locate',
  'rules',
  'online',
  'config',
];

/** `faultOf` is given both ends of each relative import, as their paths below `src/core`, or `[]` outside it. */
function importRule(faultOf) {
  return {
    create(context) {
      const inCore = (file) => {
        const steps = path.relative(path.join(context.cwd, 'src', 'core'), file).split(path.sep);
        return steps[0] === '..' ? [] : steps;
      };
      const check = ({ source }) => {
        if (!source?.value?.startsWith('.')) return;
        const target = path.resolve(path.dirname(context.filename), source.value);
        const message = faultOf(inCore(context.filename), inCore(target));
        if (message) context.report({ node: source, message });
      };
      return {
        ImportDeclaration: check,
        ImportExpression: check,
        ExportAllDeclaration: check,
        ExportNamedDeclaration: check,
      };
    },
  };
}

export default {
  meta: { name: 'imports' },
  rules: {
    'folder-order': importRule((from, [target]) => {
      if (from.length < 2) return undefined;
      const [folder] = from;
      if (!FOLDERS.includes(folder)) return `Give ${folder}/ its place among the folders in scripts/lint-imports.mjs.`;
      return FOLDERS.indexOf(target) > FOLDERS.indexOf(folder)
        ? `${target}/ builds on ${folder}/, so ${folder}/ must not import it.`
        : undefined;
    }),
    'no-vendor-folder': importRule(([folder], to) =>
      folder !== 'providers' && to[0] === 'providers' && (to.length > 2 || /^(anthropic|openai|gemini)$/.test(to[1]))
        ? "Only providers/ may import a vendor's folder. Ask the Provider."
        : undefined,
    ),
  },
};
