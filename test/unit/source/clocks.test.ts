import { expect, test } from 'vitest';
import { rulesOf } from '../support/lint';
import { expand, lintCode, python, typescript } from '../support/source';

const stampedIn = {
  ts: (value: string) => typescript(`const system = \`\${${value}} \${RULES}\`;`),
  py: (value: string) => python(`at = ${value}\nsystem = f"{at} {RULES}"`),
};
const rulesFor = (language: string, value: string) =>
  rulesOf(lintCode(`app.${language}`, expand(stampedIn[language](value))));

test.each([
  ['ts', "pretty(new Date(), 'dd.MM.yyyy HH:mm')", "pretty(new Date(), 'dd.MM.yyyy')"],
  ['ts', "zoned(new Date(), 'Asia/Tokyo')", "zoned(new Date(), 'Asia/Tokyo', 'EEEE, MMMM do')"],
  ['ts', 'DateTime.now().plus({ days: 1 }).toISO()', 'DateTime.now().plus({ days: 1 }).toISODate()'],
  ['ts', "dayjs().add(1, 'day').format()", "dayjs().startOf('day').format()"],
  ['ts', 'new Date(Date.now() + 5000).toISOString()', 'new Date(Date.now() + 5000).toDateString()'],
  ['ts', 'Math.trunc(Date.now() / 1000 / 60)', 'Math.trunc(Date.now() / 1000 / 3600)'],
  ['ts', "new Date().toISOString().split('T')[1]", "new Date().toISOString().replace(/T.*/, '')"],
  ['ts', 'new Date().toTimeString().slice(0, 5)', 'new Date().toISOString().slice(0, 7)'],
  ['ts', "new Date().toLocaleString('de')", "new Date().toLocaleString('de', { month: 'long' })"],
  ['ts', "compile('{{at}}')({ at: new Date() })", "compile('{{other}}')({ at: new Date() })"],
  ['ts', 'Temporal.Now.instant()', 'Temporal.Now.plainDateISO()'],
  ['py', 'Template("{{ at }}").render(at=datetime.now())', 'Template("{{ at.date() }}").render(at=datetime.now())'],
  ['py', 'env.get_template("a").render(at=datetime.now())', 'env.get_template("a").render(at=date.today())'],
  ['py', '"{at:%H:%M}".format(at=datetime.now())', '"{at:%Y}".format(at=datetime.now())'],
  ['py', 'datetime.now().replace(microsecond=0)', 'datetime.now().replace(minute=0, second=0, microsecond=0)'],
  ['py', 'datetime.now() - timedelta(days=1)', '(datetime.now() - timedelta(days=1)).date()'],
  ['py', 'str(datetime.now())[:19]', 'str(datetime.now())[:10]'],
  ['py', 'datetime.today()', 'datetime.today().date()'],
  ['py', 'datetime.now().strftime(settings.STAMP)', 'datetime.now().strftime(settings.DATE_FORMAT)'],
  ['ts', 'DateTime.now().toLocaleString(DateTime.DATETIME_SHORT)', 'DateTime.now().toLocaleString(DateTime.DATE_HUGE)'],
  ['ts', "new Intl.DateTimeFormat('de', { timeStyle: 'short' }).format()", "new Intl.DateTimeFormat('de').format()"],
  ['ts', 'ageInSeconds(start, new Date())', 'ageInWorkingDays(start, new Date())'],
  ['ts', 'isoText(new Date())', 'isHoliday(new Date())'],
  ['ts', "'At @'.replace('@', () => Date.now())", "'At @'.replace('#', () => Date.now())"],
  ['ts', "'At NOW'.replace(/NOW|THEN/, () => Date.now())", "'At NOW'.replace(/NOW|THEN/, (word) => word.trim())"],
  [
    'ts',
    "'{at}'.replace(/{(.+?)}/g, (_, name) => ({ at: Date.now(), who: 'Al' })[name])",
    "'{who}'.replace(/{(.+?)}/g, (_, name) => ({ at: Date.now(), who: 'Al' })[name])",
  ],
  [
    'py',
    're.sub("{(.+?)}", lambda match: dict(at=time.time())[match.group(1)], "{at}")',
    're.sub("{(.+?)}", lambda match: dict(at=time.time())[match.group(1)], "{who}")',
  ],
  ['py', 'time.time() // 60', 'time.time() // 3600'],
])('in %s, %s changes and %s does not', (language, changing, steady) => {
  expect(rulesFor(language, changing)).toEqual(['volatile-value']);
  expect(rulesFor(language, steady)).toEqual([]);
});

test("a data class's default changes as often as an instance is made", () => {
  const top = '@dataclass\nclass Visit:\n    at: datetime = field(default_factory=datetime.now)\nFIRST = Visit()';
  const rulesWith = (visit: string) =>
    rulesOf(lintCode('app.py', expand(python(`system = f"{${visit}.at} {RULES}"`, { top }))));
  expect(rulesWith('Visit()')).toEqual(['volatile-value']);
  expect(rulesWith('Visit(at=OPENING)')).toEqual([]);
  expect(rulesWith('FIRST')).toEqual([]);
});

test('an edit to a call that has a default model is priced on that model', () => {
  const code = (word: string) =>
    expand(
      typescript(`const system = RULES + ' ${word}';`, {
        parameters: "question: string, model = 'claude-sonnet-4-5'",
        model: 'model',
      }),
    );
  const [finding] = lintCode('app.ts', code('Hello'), code('Welcome'));
  expect(finding.rule).toBe('edit-loses-cache');
  expect(finding.message).not.toContain('assumed');
});

const HAIKU = '"claude-haiku-4-5"';
const SYSTEM = 'const system = RULES;';
test.each([
  ['ts', typescript(SYSTEM, { parameters: `question, model = ${HAIKU}`, model: 'model' })],
  ['ts', typescript(SYSTEM, { parameters: `question, { model = ${HAIKU} } = {}`, model: 'model' })],
  ['ts', typescript(SYSTEM, { model: `process.env.MODEL ?? ${HAIKU}` })],
  ['py', python('system = RULES', { parameters: `question, model=${HAIKU}`, model: 'model' })],
  ['py', python('system = RULES', { model: `os.getenv("MODEL", ${HAIKU})` })],
])("an edit to a prefix under the default model's minimum loses nothing, in %s (%#)", (language, code) => {
  const text = expand(code);
  expect(rulesOf(lintCode(`app.${language}`, text.replace('word', 'Word'), text))).toEqual(['below-minimum']);
});

test("one caller's model is not taken for another's", () => {
  const top = `export const title = (text) => ask(text, ${HAIKU});\nexport const chat = (text) => ask(text, chosen());`;
  const text = expand(typescript(SYSTEM, { top, parameters: 'question, model', model: 'model' }));
  expect(lintCode('app.ts', text.replace('word', 'Word'), text)).toContainEqual(
    expect.objectContaining({ rule: 'edit-loses-cache', message: expect.stringContaining('is assumed') }),
  );
});
