import type { ComponentChildren, VNode } from 'preact';
import type { RowFilter } from '../../src/service/preview/questions';
import { LinkButton, Select } from '../controls';

export const NO_FILTER: RowFilter = { text: '', leastTokens: 0, isBySize: false };

const KINDS: Readonly<Record<string, string>> = {
  tool: 'tool definitions',
  call: 'tool calls',
  result: 'tool results',
  API: 'added by the API',
};
const SIZES = [
  ['0', 'any'],
  ['100', '100+ tokens'],
  ['1000', '1k+ tokens'],
  ['10000', '10k+ tokens'],
] as const;

export function isFiltering({ text, label, leastTokens, isBySize }: RowFilter): boolean {
  return text.trim() !== '' || label !== undefined || leastTokens > 0 || isBySize;
}

interface FiltersProps {
  readonly filter: RowFilter;
  readonly labels: readonly string[];
  readonly onChange: (filter: RowFilter) => void;
  readonly children: ComponentChildren;
}

export function Filters({ filter, labels, onChange, children }: FiltersProps): VNode {
  const kinds = [...new Set([...labels, filter.label ?? []].flat())];
  return (
    <div class="line filters" role="search" aria-label="Blocks">
      <input
        type="search"
        aria-label="Search this request"
        placeholder="Search this request"
        spellcheck={false}
        value={filter.text}
        onInput={({ currentTarget }) => onChange({ ...filter, text: currentTarget.value })}
      />
      <Select
        label="Kind"
        value={filter.label ?? ''}
        options={[['', 'all'], ...kinds.map((label) => [label, KINDS[label] ?? label] as const)]}
        onChange={(label) => onChange({ ...filter, label: label || undefined })}
      />
      <Select<string>
        label="Size"
        value={String(filter.leastTokens)}
        options={SIZES}
        onChange={(tokens) => onChange({ ...filter, leastTokens: Number(tokens) })}
      />
      <Select
        label="Order"
        value={filter.isBySize ? 'size' : 'sent'}
        options={[
          ['sent', 'as sent'],
          ['size', 'largest first'],
        ]}
        onChange={(order) => onChange({ ...filter, isBySize: order === 'size' })}
      />
      <span class="muted" role="status">
        {children}
      </span>
      {isFiltering(filter) && <LinkButton onClick={() => onChange(NO_FILTER)}>Clear</LinkButton>}
    </div>
  );
}
