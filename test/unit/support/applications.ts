// Generates applications whose prompts are written in many styles, and their traffic on any day.
import fc from 'fast-check';
import { assistant, at, marked, user } from './requests';

const WORDS =
  'lamp chair desk shelf order return fee week store agent client note claim box van label bill rate code plan ask send check hold give take find keep before after with for and or the a each any'.split(
    ' ',
  );

export function dice(seed: number) {
  let state = (Math.abs(seed) % 2147483646) + 1;
  const int = (below: number) => (state = (state * 48271) % 2147483647) % below;
  const pick = <Item>(items: readonly Item[]) => items[int(items.length)];
  const sentence = () =>
    `${Array.from({ length: 9 + int(6) }, () => pick(WORDS)).join(' ')}.`.replace(/^./, (first) => first.toUpperCase());
  return { int, pick, prose: (count: number, joint = ' ') => Array.from({ length: count }, sentence).join(joint) };
}

/** Each gives a titled section in one way of writing. */
const FRAMES = {
  markdown: (title, text) => `## ${title}\n${text}`,
  spaced: (title, text) => `# ${title}\n\n${text}`,
  capitals: (title, text) => `${title.toUpperCase()}:\n${text}`,
  banner: (title, text) => `=== ${title} ===\n${text}\n=== END ===`,
  bold: (title, text) => `**${title}**\n${text}`,
  tag: (title, text) => `<${title.split(' ')[0].toLowerCase()}>\n${text}\n</${title.split(' ')[0].toLowerCase()}>`,
  bracket: (title, text) => `[${title.split(' ')[0]}]\n${text}\n[/${title.split(' ')[0]}]`,
  leadIn: (title, text) => `${title}:\n${text}`,
  fence: (title, text) => `${title}:\n\`\`\`\n${text}\n\`\`\``,
};
const PROFILES = {
  lines: (name, level) => `Name: ${name}\nLevel: ${level}\nJoined: 2024-0${1 + (name.length % 9)}-11`,
  bullets: (name, level) => `- Name: ${name}\n- Level: ${level}`,
  json: (name, level) => JSON.stringify({ name, level, flags: [] }, null, 2),
  sentence: (name, level) => `You are talking to ${name}, whose level is ${level}.`,
};
const PASSAGES = {
  paragraphs: (list) => list.join('\n\n'),
  numbered: (list) => list.map((one, index) => `[${index + 1}] ${one}`).join('\n\n'),
  ruled: (list) => list.join('\n---\n'),
  tagged: (list) => list.map((one, index) => `<doc id="${index}">${one}</doc>`).join('\n'),
  headed: (list) => list.map((one) => `#### ${one.slice(0, 18)}\n${one}`).join('\n\n'),
};
const CLOCKS = {
  iso: (date) => `Current time: ${date.toISOString()}`,
  prose: (date) => `It is now ${date.toUTCString()}.`,
  tagged: (date) => `<now>${date.toISOString()}</now>`,
};
const PARTS = ['rules', 'tenant', 'profile', 'passages', 'clock'];

export const application = fc.record({
  seed: fc.nat(),
  frame: fc.constantFrom(...Object.keys(FRAMES)),
  profile: fc.constantFrom(...Object.keys(PROFILES)),
  passages: fc.constantFrom(...Object.keys(PASSAGES)),
  clock: fc.constantFrom(...Object.keys(CLOCKS)),
  order: fc.shuffledSubarray(PARTS, { minLength: PARTS.length }),
  joint: fc.constantFrom('\n\n', '\n\n\n', '\r\n\r\n', 'blocks'),
  model: fc.constantFrom('claude-opus-5', 'claude-sonnet-4-6', 'gpt-6.1-sol'),
});

function bodyOf({ model, joint }, parts: string[], messages) {
  const texts = joint === 'blocks' ? parts : [parts.join(joint)];
  if (!model.startsWith('gpt'))
    return {
      model,
      max_tokens: 100,
      system: texts
        .map((text) => marked(text))
        .map((block, index) => (index === texts.length - 1 ? block : { type: 'text', text: block.text })),
      messages,
    };
  const turns = messages.map(({ role, content }) => ({ role, content: content[0].text }));
  return { model, messages: [{ role: 'system', content: texts.map((text) => ({ type: 'text', text })) }, ...turns] };
}

/** Each day has other tenants, users and dates. A record also holds the sections that its prompt was made of. */
export function dayOf(app, day: number, conversations = 9) {
  const [frame, today] = [FRAMES[app.frame], dice(app.seed + day * 7919)];
  const rules = frame('Rules', `${dice(app.seed).prose(60, '\n')}\n\n${dice(app.seed + 1).prose(60, '\n')}`);
  const tenants = [0, 1].map(() => frame(`Policy of ${today.prose(1).slice(0, 12).trim()}`, today.prose(20, '\n')));
  return Array.from({ length: conversations }, (_, nth) => {
    const name = `${today.pick(['Ada', 'Tom', 'Mei'])} ${today.prose(1).split(' ').slice(1, 3).join('')}`;
    const profile = frame('Customer', PROFILES[app.profile](name, today.pick(['basic', 'gold'])));
    const history = [];
    return [0, 1, 2].map((turn) => {
      const seconds = day * 19 * 86_400 + nth * 20 + turn * 45;
      const list = Array.from({ length: 2 + today.int(3) }, () => today.prose(2));
      const sections = {
        rules,
        tenant: tenants[nth % 2],
        profile,
        passages: frame('Passages', PASSAGES[app.passages](list)),
        clock: CLOCKS[app.clock](new Date(at(seconds, {}).timestamp)),
      };
      history.push(user(today.prose(2)));
      const parts = app.order.map((part) => sections[part]);
      const record = { ...at(seconds, bodyOf(app, parts, [...history])), sections };
      history.push(assistant(today.prose(8)));
      return record;
    });
  })
    .flat()
    .sort((a, b) => a.timestamp.localeCompare(b.timestamp));
}

/** Another prompt on the same client, with lines that look like the application's. */
export function strangerOf(app) {
  const parts = [
    'Clean these forms.',
    CLOCKS[app.clock](new Date(0)),
    FRAMES[app.frame]('Customer', PROFILES[app.profile]('A B', 'basic')),
  ];
  return at(0, bodyOf(app, parts, [user('Here is one.')]));
}
