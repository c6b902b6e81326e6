import type { VNode } from 'preact';
import { countOf, formatUsd } from '../../src/core';
import type { LayersPicture, LayersView } from '../../src/service/preview/layers/views';
import type { RecipeView } from '../../src/service/preview/recommend';
import { Button, LinkButton, Select } from '../controls';
import { act, useQuery, useSaved, useSlowQuery } from '../host';
import { Answered, Notice, Stale } from '../parts';
import { useShipping } from '../shipping';
import { Example } from './example';
import { Picture } from './picture';

interface LayersProps {
  readonly template: string | undefined;
  readonly onChoose: (template: string) => void;
}

export function LayersTab({ template, onChoose }: LayersProps): VNode {
  const layers = useSlowQuery('layers', { template });
  const recipe = useSlowQuery('recipe', { withTrims: false });
  const refresh = (): void => [layers, recipe].forEach((query) => query.refresh());
  return (
    <>
      {layers.isStale && <Stale reason="the file has changed since this was worked out." onRefresh={refresh} />}
      <Answered query={layers} label="Learning the prompt's layers">
        {(view) => recipe.value && <Layers view={view} recipe={recipe.value} onChoose={onChoose} />}
      </Answered>
    </>
  );
}

function Layers({
  view,
  recipe,
  onChoose,
}: Pick<LayersProps, 'onChoose'> & { view: LayersView; recipe: RecipeView }): VNode {
  const { templates, name, picture, note, exampleIndex } = view;
  const { scenario, steps, costBeforeUsd, costAfterUsd } = recipe;
  const [showsText, setShowsText] = useSaved('showsLayersText', false);
  const example = useQuery('layersExample', showsText ? { template: name, index: exampleIndex } : undefined);
  const shipping = useShipping('layers', { scenario, recipe: { costBeforeUsd, costAfterUsd, steps }, isForCode: true });
  const own = steps.filter(({ template = name }) => template === name);
  return (
    <>
      <div class="verdict with-actions">
        <h2>{headlineOf(picture, own)}</h2>
        <span class="actions">
          <Button onClick={() => setShowsText(!showsText)}>
            {showsText ? 'Show the picture' : 'Show a real request'}
          </Button>
          {own.some(({ appliedBy }) => appliedBy === 'library') && shipping.button}
        </span>
        <p class="muted">
          Text sent again costs far less, but only from the top down to a <strong>breakpoint</strong>, and only if
          nothing above that has changed. So what changes least goes first.
        </p>
      </div>
      {shipping.lines}
      {note && <Notice kind="info">{note}</Notice>}
      <div class="line">
        {templates.length > 1 ? (
          <Select
            label="Prompt"
            value={name}
            options={templates.map((each) => [each.name, `${each.name} · ${countOf(each.requests, 'request')}`])}
            onChange={onChoose}
          />
        ) : (
          <span>
            {name} · {countOf(picture.requests, 'request')}
          </span>
        )}
        <span class="muted small">{showsText ? `Request ${exampleIndex}, replayed.` : totalsText(picture)}</span>
        {showsText && picture.advised && (
          <LinkButton onClick={() => act('openBody', { scenario, index: exampleIndex, asDiff: true })}>
            Compare the JSON
          </LinkButton>
        )}
      </div>
      {showsText ? (
        <Answered query={example} label="Replaying">
          {(value) => <Example example={value} picture={picture} />}
        </Answered>
      ) : (
        <Picture picture={picture} />
      )}
      {own.length > 0 && <p class="muted">What the recipe does: {own.map(({ title }) => `${title}.`).join(' ')}</p>}
      {own
        .flatMap(({ cautions = [] }) => cautions)
        .map((caution) => (
          <Notice key={caution} kind="warning">
            {caution}
          </Notice>
        ))}
    </>
  );
}

function headlineOf({ sent, advised, requests }: LayersPicture, steps: RecipeView['steps']): string {
  if (advised && sent.costUsd && advised.costUsd !== null && advised.costUsd < sent.costUsd) {
    const percent = Math.round((1 - advised.costUsd / sent.costUsd) * 100);
    if (steps.some(({ dropsContent }) => dropsContent)) return `Trimmed, ${percent}% cheaper`;
    // A wider window sends more words than before.
    return `${steps.some(({ appliedBy }) => appliedBy === 'user') ? 'Nothing dropped' : 'The same words'}, ${percent}% cheaper`;
  }
  if (requests === 1) return 'What this request is made of';
  const tokens = sent.bands.map((band) => band.tokens);
  const read = tokens.reduce((sum, each) => sum + each.read, 0);
  const all = tokens.reduce((sum, each) => sum + each.read + each.written + each.uncached, 0);
  return `${Math.round((read / (all || 1)) * 100)}% of this prompt is read from the cache`;
}

function totalsText({ sent, advised, requests }: LayersPicture): string {
  if (sent.costUsd === null || requests === 1) return '';
  const before = formatUsd(sent.costUsd * requests);
  return advised?.costUsd
    ? `Replayed, their input goes from ${before} to ${formatUsd(advised.costUsd * requests)}. Below is the average request.`
    : `Replayed, their input costs ${before}, and the recipe leaves them as they are. Below is the average request.`;
}
