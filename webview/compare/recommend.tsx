import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type uPlot from 'uplot';
import { type Caching, formatCompact, formatShare, formatUsd } from '../../src/core';
import { AS_RECORDED } from '../../src/service/preview/as-recorded';
import type { PreviewScenario } from '../../src/service/preview/questions';
import type { CandidateView } from '../../src/service/preview/views';
import { axis, Chart, drawing, themeColour } from '../chart';
import { Button, Checkbox, LinkButton, NumberField } from '../controls';
import { useQuery } from '../host';
import { Answered, Notice, Progress, Spec, Table } from '../parts';

const LISTED = 6;

export function Recommend({
  scenario,
  onPreview,
}: {
  scenario: PreviewScenario;
  onPreview: (spec: string, caching: Caching) => void;
}): VNode {
  const [percent, setPercent] = useState<number | undefined>(90);
  const [contextLimitTokens, setContextLimit] = useState<number>();
  const [trustsSummaries, setTrustsSummaries] = useState(false);
  const requirements = { recallFloor: Math.min(100, percent ?? 0) / 100, contextLimitTokens, trustsSummaries };
  const [asked, setAsked] = useState<typeof requirements>();
  const query = useQuery('recommend', asked && { ...asked, scenario: { ...AS_RECORDED, model: scenario.model } });
  return (
    <section aria-label="Recommend">
      <h2>Recommend</h2>
      <div class="line">
        <NumberField label="Recall floor, %" value={percent} onChange={setPercent} />
        <NumberField label="Context limit" placeholder="tokens" value={contextLimitTokens} onChange={setContextLimit} />
        <Checkbox label="Trust summaries" value={trustsSummaries} onChange={setTrustsSummaries} />
        <Button isPrimary={!query.isBusy} onClick={() => setAsked(query.isBusy ? undefined : requirements)}>
          {query.isBusy ? 'Cancel' : 'Find the cheapest'}
        </Button>
      </div>
      {query.isBusy && <Progress label="Searching policies, TTLs and breakpoints" share={query.progress} />}
      {asked && !query.isBusy && (
        <Answered query={query} label="Searching">
          {({ verdict, candidates }) => (
            <>
              <Notice kind="insight">{verdict}</Notice>
              <Scatter candidates={candidates} recallFloor={asked.recallFloor} />
              <Table
                label="Cheapest that qualify"
                items={candidates.filter(({ qualifies }) => qualifies).slice(0, LISTED)}
                isCurrent={({ isBest }) => isBest}
                columns={[
                  {
                    title: 'Policy',
                    cell: ({ name, spec, caching }) => (
                      <LinkButton onClick={() => onPreview(spec, caching)}>
                        <Spec spec={spec} />
                        {name.slice(spec.length)}
                      </LinkButton>
                    ),
                  },
                  { title: 'Cost', value: (item) => item.costUsd, cell: (item) => formatUsd(item.costUsd) },
                  { title: 'Recall', value: (item) => item.recallShare, cell: (item) => formatShare(item.recallShare) },
                  { title: 'Peak', value: (item) => item.peakTokens, cell: (item) => formatCompact(item.peakTokens) },
                ]}
              />
            </>
          )}
        </Answered>
      )}
    </section>
  );
}

function Scatter({
  candidates,
  recallFloor,
}: {
  candidates: readonly CandidateView[];
  recallFloor: number;
}): VNode | null {
  const points = candidates.flatMap(({ costUsd, recallShare, ...others }) =>
    costUsd === null || recallShare === null ? [] : { x: recallShare, y: costUsd, ...others },
  );
  const draw = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    ctx.fillStyle = themeColour('--muted');
    ctx.fillRect(plot.valToPos(recallFloor, 'x', true), bbox.top, devicePixelRatio, bbox.height);
    ctx.lineWidth = 1.5 * devicePixelRatio;
    for (const { x, y, qualifies, isBest } of points) {
      const circle = (radius: number): Path2D => {
        const path = new Path2D();
        path.arc(plot.valToPos(x, 'x', true), plot.valToPos(y, 'y', true), radius * devicePixelRatio, 0, 2 * Math.PI);
        return path;
      };
      ctx.fillStyle = ctx.strokeStyle = themeColour(qualifies ? '--read' : '--muted');
      ctx[qualifies ? 'fill' : 'stroke'](circle(3.5));
      ctx.strokeStyle = themeColour('--vscode-foreground');
      if (isBest) ctx.stroke(circle(7));
    }
  };
  if (points.length === 0) return null;
  return (
    <>
      <div role="img" aria-label={`Cost against recall for ${points.length} candidates`}>
        <Chart
          height={170}
          inputs={[candidates]}
          create={() => [
            {
              scales: {
                x: { time: false, range: [Math.min(recallFloor, ...points.map(({ x }) => x)) - 0.02, 1.02] },
                y: { range: [0, Math.max(...points.map(({ y }) => y)) * 1.08] },
              },
              axes: [
                axis((share) => (share >= 0 && share <= 1 ? formatShare(share) : ''), { size: 22 }),
                axis(formatUsd, { size: 56 }),
              ],
              series: [{}, { paths: () => null, points: { show: false } }],
              cursor: { show: false },
              hooks: drawing(draw),
            },
            [
              [0, 1],
              [0, 0],
            ],
          ]}
        />
      </div>
      <p class="muted">
        Cost against recall. Filled points qualify, the ringed one is the pick, and the line is your floor.
      </p>
    </>
  );
}
