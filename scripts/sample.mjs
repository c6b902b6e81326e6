// Writes media/samples/support-day.jsonl.gz, or the file that is given: one day of an invented support assistant.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from './run.mjs';
import { SHOPS, TOOLS, topicsOf } from './sample/shops.mjs';

const RULES = readFileSync(path.join(root, 'scripts/sample/rules.md'), 'utf8').replaceAll('\r\n', '\n').trim();
const MIDNIGHT_MS = Date.UTC(2026, 9, 14);
/** For each hour from midnight. */
const NEW_CONVERSATIONS = [2, 1, 1, 0, 1, 2, 4, 7, 11, 15, 16, 15, 18, 17, 14, 13, 13, 14, 15, 14, 12, 8, 5, 3];

let seed = 1;
/** A whole number below `limit`, the same on every run. */
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const oneOf = (items) => items[below(items.length)];

function systemPromptOf(timeMs, shop, customer, articles) {
  const text = [
    `Current time: ${new Date(timeMs).toISOString().slice(0, 19)}Z`,
    `# Shop instructions\nYou work for ${shop.name}. ${shop.instructions}`,
    `# Customer record\n${JSON.stringify(customer, null, 2)}`,
    `# Help articles\n${articles.map(({ title, article }) => `<article title="${title}">\n${article}\n</article>`).join('\n')}`,
    RULES,
  ].join('\n\n');
  return [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
}

function* conversationFrom(startMs) {
  const shop = oneOf(SHOPS.flatMap((each) => Array(each.weight).fill(each)));
  const purchase = {
    product: oneOf(shop.products),
    order: `A-${100000 + below(900000)}`,
    price: `£${18 + below(22)}.00`,
  };
  const customer = {
    customer_number: 10000 + below(90000),
    signed_in: true,
    customer_since: 2019 + below(8),
    delivery_plan: oneOf(['standard', 'standard', 'next day']),
    latest_order: purchase,
  };
  const topics = topicsOf(shop, purchase);
  const unasked = [...topics];
  const messages = [];
  let timeMs = startMs;
  const call = (articles) => ({
    timestamp: new Date(timeMs).toISOString(),
    request: {
      model: 'claude-opus-5',
      max_tokens: 1024,
      tools: TOOLS,
      system: systemPromptOf(timeMs, shop, customer, articles),
      messages: [...messages],
    },
  });

  for (let left = oneOf([1, 1, 1, 2, 2]); left > 0; left--) {
    const [topic] = unasked.splice(below(unasked.length), 1);
    for (const [index, [question, answer]] of topic.exchanges.entries()) {
      // A search finds the right article, and two that merely share a word.
      const others = topics.filter((other) => other !== topic);
      const articles = [topic, ...others.splice(below(others.length), 1), oneOf(others)];
      messages.push({ role: 'user', content: question });
      yield call(articles);
      if (topic.tool && index === 0) {
        const [name, input, result] = topic.tool;
        const id = `toolu_${customer.customer_number}_${messages.length}`;
        messages.push(
          { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: JSON.stringify(result) }] },
        );
        timeMs += (2 + below(3)) * 1000;
        yield call(articles);
      }
      messages.push({ role: 'assistant', content: answer });
      timeMs += (20 + below(oneOf([60, 60, 120, 480]))) * 1000;
    }
  }
}

const calls = NEW_CONVERSATIONS.flatMap((count, hour) =>
  Array.from({ length: count }, () => [...conversationFrom(MIDNIGHT_MS + (hour * 3600 + below(3600)) * 1000)]).flat(),
).sort((a, b) => Date.parse(a.timestamp) - Date.parse(b.timestamp));

const [file = path.join(root, 'media/samples/support-day.jsonl.gz')] = process.argv.slice(2);
writeFileSync(file, gzipSync(calls.map((call) => `${JSON.stringify(call)}\n`).join(''), { level: 9 }));
