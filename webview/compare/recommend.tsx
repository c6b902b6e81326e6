import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { formatCompact, formatUsd } from '../../src/core';
import { AS_RECORDED } from '../../src/service/preview/as-recorded';
import type { PreviewScenario, Queries } from '../../src/service/preview/questions';
import type { CandidateView } from '../../src/service/preview/views';
import { Button, Checkbox, Form, NumberField } from '../controls';
import { useQuery, useSaved, Version } from '../host';
import { Recipe } from '../overview/recipe-card';
import { Answered, Progress, Stale } from '../parts';
import { PolicyName } from '../policy-name';
import { Table } from '../table';
import { recallColumns } from './recall-columns';

const LISTED = 6;

type Question = Parameters<Queries['recommend']>[0];

interface RecommendProps {
  readonly scenario: PreviewScenario;
  readonly onPreview: (scenario: PreviewScenario) => void;
}

/** The search of Overview, under the user's own limits. */
export function Recommend({ scenario: { model }, onPreview }: RecommendProps): VNode {
  const [percent, setPercent] = useSaved('recommend.percent', 90);
  const [contextLimitTokens, setContextLimit] = useSaved<number | undefined>('recommend.limit', undefined);
  const [trustsSummaries, setTrustsSummaries] = useSaved('recommend.trustsSummaries', false);
  const question = {
    recallFloor: percent / 100,
    contextLimitTokens,
    trustsSummaries,
    scenario: { ...AS_RECORDED, model },
  };
  const [asked, setAsked] = useSaved<Question | undefined>('recommend.asked', undefined);
  const version = useContext(Version);
  const [askedVersion, setAskedVersion] = useState(version);
  const query = useQuery('recommend', asked, askedVersion);
  const ask = (): void => {
    setAsked(question);
    setAskedVersion(version);
  };
  const changed =
    JSON.stringify(asked) !== JSON.stringify(question)
      ? 'the limits or the model have'
      : askedVersion !== version && 'the file has';
  const preview = ({ spec, caching }: CandidateView): void =>
    onPreview({ spec, caching: caching.mode, ttl: caching.ttl, model: asked?.scenario.model });
  return (
    <section class="card" aria-label="Recommend">
      <h3>Find the cheapest policy within your limits</h3>
      <Form label="Limits" onSubmit={ask}>
        {(submit) => (
          <>
            <NumberField
              label="Facts to keep, %"
              isRequired
              isDecimal
              most={100}
              value={percent}
              onChange={(next) => setPercent(next ?? percent)}
            />
            <NumberField
              label="Largest request"
              placeholder="tokens"
              least={1}
              value={contextLimitTokens}
              onChange={setContextLimit}
            />
            <Checkbox label="Trust summaries to keep facts" value={trustsSummaries} onChange={setTrustsSummaries} />
            <Button onClick={query.isBusy ? () => setAsked(undefined) : submit}>
              {query.isBusy ? 'Cancel' : 'Find the cheapest'}
            </Button>
          </>
        )}
      </Form>
      {query.isBusy && <Progress label="Searching policies, lifetimes and breakpoints" share={query.progress} />}
      {asked && !query.isBusy && changed && <Stale reason={`${changed} changed since this search.`} onRefresh={ask} />}
      {asked && !query.isBusy && (
        <Answered query={query} label="Searching">
          {({ recipe, candidates }) => (
            <>
              <Recipe place="compare" recipe={recipe} onPreview={onPreview} />
              {candidates.length > 1 && (
                <Table
                  label="Cheapest that qualify"
                  items={candidates.slice(0, LISTED)}
                  isCurrent={({ isBest }) => isBest}
                  columns={[
                    {
                      title: 'Policy',
                      cell: (item) => <PolicyName name={item.name} spec={item.spec} onClick={() => preview(item)} />,
                    },
                    { title: 'Cost', value: (item) => item.costUsd, cell: (item) => formatUsd(item.costUsd) },
                    ...recallColumns(candidates),
                    { title: 'Peak', value: (item) => item.peakTokens, cell: (item) => formatCompact(item.peakTokens) },
                  ]}
                />
              )}
            </>
          )}
        </Answered>
      )}
    </section>
  );
}
