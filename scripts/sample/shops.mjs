// The invented shops of the sample, and what their customers ask.

/** `weight` is a shop's share of the conversations. */
export const SHOPS = [
  {
    name: 'Example Cycles',
    weight: 8,
    products: ['helmet', 'track pump', 'rear light', 'pannier bag'],
    returnDays: 30,
    labelFee: '£3.50',
    cutOff: '15:00',
    instructions: `We sell bicycles, parts and clothing, mostly to people who ride to work. Be brisk and practical. Before you say that a part fits, ask for the make and year of the bicycle, and check the number of gears and the kind of axle. If you are not sure, pass the question to the workshop, which answers within a day.
Bicycles travel in a large box with the pedals off and the handlebar turned. Tell the customer to keep the box for a month, since we cannot collect a bicycle without it. A helmet that has been dropped or crashed must not be worn again or returned, but we replace it at half price within two years. We cannot take back batteries for electric bicycles by post.
Orders through an employer's cycle scheme can be changed only by our accounts team. You may refund up to £80. People answer from 08:00 to 18:00, Monday to Saturday.`,
  },
  {
    name: 'Sample & Saucer',
    weight: 5,
    products: ['teapot', 'hand grinder', 'milk jug', 'set of cups'],
    returnDays: 14,
    labelFee: '£2.95',
    cutOff: '13:00',
    instructions: `We sell loose tea, freshly roasted coffee and the things to brew them in. Be warm and unhurried, and never make anyone feel that they drink the wrong thing. We roast on Mondays and Thursdays, so an order with coffee in it may wait up to three days. Ask how the customer brews before you suggest a grind.
If someone dislikes a tea or a coffee, send another of the same price, once, and let them keep the first. Our pottery is glazed by hand, and small differences in colour are not faults. Cracks and chips are. Everything is packed in a room that also handles almonds and sesame.
Subscriptions are picked on the first Tuesday of the month. Cafés have their own prices, so pass them to the wholesale queue. You may refund up to £40. People answer from 09:00 to 17:00 on weekdays.`,
  },
  {
    name: 'Placeholder Plants',
    weight: 4,
    products: ['watering can', 'glazed pot', 'grow lamp', 'pair of shears'],
    returnDays: 21,
    labelFee: '£4.25',
    cutOff: '12:00',
    instructions: `We sell house plants, bulbs, pots and tools. Many customers are beginners who fear that they have killed something, so reassure them first. Give a plant's common name, with the Latin one only if two could be confused. A few yellow leaves after a journey are normal. Ask about light and watering before you decide that a plant is failing.
We replace any plant that dies within 30 days, on a photograph, and never ask for it back. Plants leave us from Monday to Wednesday only, so that none spends a weekend in a depot, and we hold them when frost is forecast. Pots and tools go out every working day. We cannot send plants or soil abroad.
If a home has pets or small children, say whether the label marks a plant as toxic. You may refund up to £50. People answer from 09:00 to 16:00 on weekdays.`,
  },
  {
    name: 'Lorem Lighting',
    weight: 3,
    products: ['desk lamp', 'glass shade', 'wall light', 'dimmer'],
    returnDays: 28,
    labelFee: '£5.00',
    cutOff: '14:00',
    instructions: `We sell lamps and light fittings to households and to interior designers. Be precise and a little formal. Give sizes in millimetres, brightness in lumens and colour in kelvins. Bulbs are not included unless the product page says so. Flicker is usually caused by an old dimmer, so ask about that before you arrange a return.
Anything that is wired in must be fitted by an electrician. Advise customers not to book one until the goods have arrived and been checked, as we do not pay for a wasted visit. A fitting whose cable has been shortened can come back only if it is faulty. Say that a light suits a bathroom only if its page gives a rating for that zone.
Shades in the customer's own fabric take four weeks. You may refund up to £120. People answer from 08:30 to 17:30 on weekdays.`,
  },
  {
    name: 'Mock Turtle Toys',
    weight: 2,
    products: ['train set', 'marble run', 'kite', 'wooden puzzle'],
    returnDays: 60,
    labelFee: '£2.50',
    cutOff: '16:00',
    instructions: `We sell wooden toys, puzzles and games. Most orders are presents, so ask whether there is a date to meet, and say honestly if we may miss it. Be cheerful, but remember that you are writing to an adult. If the writer seems to be a child, ask them to fetch a grown-up, and take no details.
Always give the age on the box, and never suggest a toy with small parts or magnets for a child under three. We post missing or lost pieces free for as long as we stock the toy: ask for the number on the instruction sheet. Wrapping costs £3 and comes with a card. No parcel contains a price.
A toy with a name painted on it cannot be returned unless we misspelt the name. Schools and nurseries may pay by invoice. You may refund up to £60. People answer from 09:00 to 18:00 every day.`,
  },
];

/** Each has a help article and two exchanges. If it names a `tool`, the assistant calls that before its first answer. */
export const topicsOf = ({ returnDays, labelFee, cutOff }, { product, order, price }) => [
  {
    title: 'Tracking a parcel',
    article: `Orders placed before ${cutOff} on a working day are packed that day. We email a tracking link when the carrier collects the parcel, and it can take until the next morning to show a scan. Standard delivery takes two to four working days. If the link has not changed for five working days, tell us, and we will send the order again or refund it.`,
    tool: ['look_up_order', { order }, { order, state: 'dispatched', last_scan: 'local depot', due: 'tomorrow' }],
    exchanges: [
      [
        `Where is my ${product}? It's order ${order}.`,
        `Your ${product} is at the local depot, and the carrier expects to deliver it tomorrow. They will send you a time in the morning.`,
      ],
      [
        "I'm out tomorrow. Can they leave it somewhere?",
        'Yes. Open the tracking link in your dispatch email and choose a safe place or a neighbour. The driver will photograph where it was left.',
      ],
    ],
  },
  {
    title: 'Returning something',
    article: `You have ${returnDays} days from delivery to tell us that you want to return an item. It should be unused and complete, though you may have opened the box. A prepaid label costs ${labelFee}, which we take from the refund, and it is free if the mistake was ours. You need no printer: show the code at any parcel shop, and keep the receipt.`,
    exchanges: [
      [
        `Can I send back the ${product} from order ${order}? It isn't what I had in mind.`,
        `Yes, within ${returnDays} days of delivery, if it is unused. The label costs ${labelFee}, which comes off your refund of ${price}.`,
      ],
      [
        "I don't have a printer. Is that a problem?",
        'Not at all. You get a code to show at a parcel shop, and they print the label. Keep the receipt until your refund arrives.',
      ],
    ],
  },
  {
    title: 'If something arrives damaged',
    article:
      'Send us a photograph of the item and one of the box, in the chat or by email. We will send a replacement by the fastest service, or refund you if you prefer. We seldom need a broken item back, but please keep it until we have answered. If the box is crushed or wet when it arrives, you may refuse it at the door.',
    tool: ['look_up_order', { order }, { order, state: 'delivered', items: [{ product, price, in_stock: true }] }],
    exchanges: [
      [
        `Order ${order} just came and the ${product} is damaged.`,
        `I am sorry that it arrived like that. We have another in stock, or I can refund ${price}. Could you send one photograph of the ${product} and one of the box?`,
      ],
      [
        'I already threw the box away.',
        'That is fine: a photograph of the item will do. Please keep it until we have confirmed the replacement.',
      ],
    ],
  },
  {
    title: 'When a refund arrives',
    article:
      'We refund a return within two working days of its reaching the warehouse, and email you when we do. Banks take three to five working days more to show the money. Some list it under the date of the purchase, so look back through your statement. We can refund only to the card or account that paid, even if it has since been replaced.',
    tool: ['look_up_order', { order }, { order, state: 'returned', refund: { amount: price, sent: 'yesterday' } }],
    exchanges: [
      [
        `I returned the ${product} last week (${order}) and I still have no refund.`,
        `We refunded ${price} to your card yesterday. Your bank should show it within five working days, perhaps under the date of the purchase.`,
      ],
      [
        'That card has been replaced since. Will I still get it?',
        'Yes. Your bank passes the money to the same account. If it has not shown in five working days, we can give you a reference for them to trace.',
      ],
    ],
  },
  {
    title: 'Changing or cancelling an order',
    article: `You can change the items or the address, or cancel, until the warehouse picks your order. That is usually soon after ${cutOff}. Open the order in your account and choose Change. If the button has gone, the order has been picked, and you can return what you do not want once it arrives. A change keeps any discount that you had.`,
    tool: ['look_up_order', { order }, { order, state: 'received', items: [{ product, price }] }],
    exchanges: [
      [
        `I put my old address on order ${order}. Can it still be changed?`,
        'Yes, it has not been picked yet. Open the order in your account and choose Change, or give me the new address here.',
      ],
      [
        "I've changed it in my account. Will that delay it?",
        'No. The order keeps its place in the queue, and your dispatch email will show the new address.',
      ],
    ],
  },
  {
    title: 'Discount codes',
    article:
      'Enter your code in the basket, before you choose how to pay. One code applies to an order, and codes do not apply to gift cards, delivery or goods that are already reduced. A welcome code works once for each household. If you forgot to enter a valid code, tell us within seven days and we will refund the difference.',
    exchanges: [
      [
        `My welcome code won't work on the ${product}.`,
        `Codes do not apply to goods that are already reduced, and a welcome code works once for each household. Does the ${product} show a sale price?`,
      ],
      [
        'Oh, it does. Can I keep the code for next time?',
        'Yes. It has not been used, so it stays valid until the date in your welcome email.',
      ],
    ],
  },
  {
    title: 'The warranty',
    article:
      'Equipment has a two-year warranty from the day of delivery, which covers faults in materials and workmanship. It does not cover wear, accidents or repairs by someone else. Your order number is your proof of purchase, and there is nothing to register. We pay the postage both ways, and repair or replace the item within ten working days.',
    exchanges: [
      [
        `The ${product} I bought in the spring has come apart. Is it covered?`,
        'It should be. The warranty lasts two years and covers faults in materials and workmanship. Did it happen in normal use?',
      ],
      [
        "Yes, just normal use. I can't find the receipt though.",
        `You do not need it: order ${order} is your proof of purchase. We pay the postage, and will repair or replace it within ten working days.`,
      ],
    ],
  },
  {
    title: 'Invoices and VAT',
    article:
      'Our prices include VAT. You can download an invoice from the order in your account once it has been dispatched. To show a company name or a purchase order number, add it under Billing details and download the invoice again. If an order came in several parcels, each has its own invoice, and a refund has a credit note.',
    exchanges: [
      [
        `I need a VAT invoice for order ${order}.`,
        'You can download it from the order in your account, once the order has been dispatched. It shows the VAT on each line.',
      ],
      [
        'Can it have my company name on it?',
        'Yes. Add the name under Billing details, then download the invoice again.',
      ],
    ],
  },
];

const tool = (name, description, fields) => ({
  name,
  description,
  input_schema: {
    type: 'object',
    properties: Object.fromEntries(
      Object.entries(fields).map(([field, about]) => [field, { type: 'string', description: about }]),
    ),
    required: Object.keys(fields),
  },
});
const order = 'The order number, such as A-104233.';

export const TOOLS = [
  tool('look_up_order', "Gives an order's state, items, tracking and refunds. Call it before you discuss an order.", {
    order,
  }),
  tool('create_return', 'Emails the customer a return label. Tell them what it costs first.', {
    order,
    reason: 'One of: unwanted, damaged, faulty, wrong item.',
  }),
  tool('refund', "Refunds to the method that paid. It fails above the shop's limit.", {
    order,
    amount: 'In pounds, such as 12.50.',
  }),
  tool('open_ticket', 'Hands the conversation to a person, and gives the ticket number.', {
    queue: 'One of: general, payments, privacy, wholesale, urgent.',
    summary: 'What the customer wants, what you checked and what you promised.',
  }),
];
