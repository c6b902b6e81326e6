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
  ['py', 'time.time() // 60', 'time.time() // 3600'],
])('in %s, %s changes and %s does not', (language, changing, steady) => {
  expect(rulesFor(language, changing)).toEqual(['volatile-value']);
  expect(rulesFor(language, steady)).toEqual([]);
});
