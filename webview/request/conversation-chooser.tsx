import type { VNode } from 'preact';
import { countOf } from '../../src/core';
import type { ConversationView } from '../../src/service/preview/views';
import { LinkButton, Select } from '../controls';

interface ChooserProps {
  readonly conversations: readonly ConversationView[];
  readonly index: number;
  readonly onPick: (index: number) => void;
}

/** Names the conversation of the shown request, and leads to the newest request of any other. */
export function ConversationChooser({ conversations, index, onPick }: ChooserProps): VNode {
  const own = conversations.find(({ indexes }) => indexes.includes(index))?.indexes ?? [index];
  const rank = own.indexOf(index);
  return (
    <div class="line conversation" role="group" aria-label="Conversations">
      <Select
        label="Conversation"
        value={String(own.at(-1))}
        options={conversations.map(({ title, indexes }, number) => [
          String(indexes.at(-1)),
          `${number + 1} of ${conversations.length}${title ? `: ${title}` : ''} (${countOf(indexes.length, 'request')})`,
        ])}
        onChange={(last) => onPick(Number(last))}
      />
      {own.length > 1 && (
        <span class="stepper">
          <LinkButton label="Earlier in this conversation" onClick={() => onPick(own[rank - 1] ?? index)}>
            ‹
          </LinkButton>
          <LinkButton label="Later in this conversation" onClick={() => onPick(own[rank + 1] ?? index)}>
            ›
          </LinkButton>
        </span>
      )}
      <span class="muted small">
        Request {index} is number {rank + 1} of {own.length} in it.
      </span>
    </div>
  );
}
