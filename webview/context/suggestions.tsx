import type { VNode } from 'preact';
import { formatCompact, formatUsd, spendText } from '../../src/core';
import type { TriedSuggestion } from '../../src/service/context-savings';
import { LinkButton } from '../controls';
import { useSlowQuery } from '../host';
import { Answered, Stale } from '../parts';

export function Suggestions({ onPreview }: { onPreview: (spec: string, heldBy: number) => void }): VNode {
  const query = useSlowQuery('contextSuggestions', null);
  return (
    <section class="suggestions" aria-label="Worth a look">
      <h2>Worth a look</h2>
      {query.isStale && <Stale reason="the file has changed." onRefresh={query.refresh} />}
      <Answered query={query} label="Replaying without each one">
        {(suggestions) =>
          suggestions.length === 0 ? (
            <p class="muted">No unused tool, repeated output or large result stands out.</p>
          ) : (
            <>
              <ul>
                {suggestions.map((suggestion) => {
                  const { spec, title, detail, tokens, lastIndex } = suggestion;
                  return (
                    <li key={spec}>
                      <strong>{title}</strong>
                      <span class="subject" title={detail}>
                        {detail}
                      </span>
                      <span class="muted">
                        {formatCompact(tokens)} tokens{suggestion.knownCostUsd > 0 && `, cost ${spendText(suggestion)}`}
                      </span>
                      <span class="line">
                        <Saving suggestion={suggestion} />
                        <LinkButton label={`Preview without it: ${detail}`} onClick={() => onPreview(spec, lastIndex)}>
                          Preview without it
                        </LinkButton>
                      </span>
                    </li>
                  );
                })}
              </ul>
              <p class="muted">
                Each saving comes from replaying the conversation without that part. The replies are held fixed, so it
                does not show whether the model needed it.
              </p>
            </>
          )
        }
      </Answered>
    </section>
  );
}

function Saving({ suggestion: { savingUsd } }: { suggestion: TriedSuggestion }): VNode | null {
  if (savingUsd === null) return null;
  return savingUsd > 0 ? (
    <strong class="cheaper">Saves {formatUsd(savingUsd)}</strong>
  ) : (
    <strong>Leaving it out saves nothing</strong>
  );
}
