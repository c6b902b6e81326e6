import type { VNode } from 'preact';
import type { PreviewScenario } from '../../src/service/preview/questions';
import { Button } from '../controls';
import { useQuery } from '../host';

export function RecipeCard({ onPreview }: { onPreview: (scenario: PreviewScenario) => void }): VNode | null {
  const { text, action, remedy } = useQuery('insight', null).value ?? {};
  if (!remedy) return null;
  return (
    <section class="card recipe verdict with-actions" aria-label="What to change">
      <h2>{text}</h2>
      <Button isPrimary onClick={() => onPreview({ spec: remedy.spec, caching: remedy.caching.mode, ttl: remedy.caching.ttl })}>
        {action}
      </Button>
    </section>
  );
}
