// @vitest-environment happy-dom
import { screen } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { interleavedChats } from '../support/interleaved-chats';
import { chat } from '../support/requests';
import { choose, click, field, openPage, sees } from './page';

const chosen = () => [...field('Conversation').options].find(({ value }) => value === field('Conversation').value).text;

test('a log of many conversations opens on its last request, and any of them can be chosen', async () => {
  await openPage(interleavedChats(), { tab: 'Request' });
  await sees('Request 6 is number 2 of 2 in it');
  expect(chosen()).toBe('3 of 3: Cancel my plan (2 requests)');
  choose('Conversation', '4');
  await sees('Request 4 is number 3 of 3 in it');
  await click('Earlier in this conversation');
  await sees('Request 2 is number 2 of 3 in it');
  expect(chosen()).toBe('1 of 3: Where is my parcel? (3 requests)');
  await click('Newest');
  await sees('Request 6 is number 2 of 2 in it');
});

test('one conversation has no chooser', async () => {
  await openPage(chat(3), { tab: 'Request' });
  await sees('Request 2');
  expect(screen.queryByLabelText('Conversation')).toBeNull();
});
