import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { countOf, type ProbeResult } from '../src/core';
import { LinkButton } from './controls';
import { act } from './host';
import { Table } from './table';

interface InstructionsProps {
  readonly instructions: readonly ProbeResult[];
  readonly onShow: (index: number) => void;
}

export function DroppedInstructions({ instructions, onShow }: InstructionsProps): VNode | null {
  const [added, setAdded] = useState<readonly string[]>([]);
  if (instructions.length === 0) return null;
  const add = async ({ probe: { question, evidence, answer } }: ProbeResult): Promise<void> => {
    if (await act('addProbe', { question, evidence, answer })) setAdded((earlier) => [...earlier, evidence]);
  };
  return (
    <section class="card" aria-label="Dropped instructions">
      <h3>This policy drops {countOf(instructions.length, 'standing instruction')}</h3>
      <p class="muted">
        They are found by their wording, and count in no figure. Add one as a probe, and the recipe must keep it.
      </p>
      <Table
        label="Instructions"
        firstRows={5}
        items={instructions}
        columns={[
          { title: 'The user said', cell: ({ probe }) => <span class="evidence">{probe.evidence}</span> },
          {
            title: 'Gone from request',
            value: ({ fromRequest }) => fromRequest,
            cell: ({ fromRequest: index }) =>
              index !== null && (
                <LinkButton label={`Show request ${index}`} onClick={() => onShow(index)}>
                  {index}
                </LinkButton>
              ),
          },
          {
            title: 'Probe',
            cell: (result) =>
              added.includes(result.probe.evidence) ? (
                <span class="whole cheaper">✓ added</span>
              ) : (
                <LinkButton onClick={() => void add(result)}>Add as a probe</LinkButton>
              ),
          },
        ]}
      />
    </section>
  );
}
