import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { type Caching, DEFAULT_MODEL } from '../src/core';
import type { Status } from '../src/protocol';
import { CompareTab } from './compare/compare-tab';
import { Button, LinkButton } from './controls';
import { act, useQuery, useSaved } from './host';
import { MissesTab } from './misses-tab';
import { Answered, Notice, Tabs } from './parts';
import { RecallTab } from './recall-tab';
import { RequestTab } from './request/request-tab';
import { AS_RECORDED, type Choices, ScenarioControls, scenarioOf, stepsOf } from './scenario';

const TABS = ['Request', 'Compare', 'Misses', 'Recall'] as const;
const MOST_ALERTS = 3;

export function Preview({ status }: { status: Status }): VNode {
  const [choices, setChoices] = useSaved<Choices>('choices', AS_RECORDED);
  const [tab, setTab] = useSaved<(typeof TABS)[number]>('tab', 'Request');
  const [index, setIndex] = useSaved<number | undefined>('index', undefined);
  const scenario = scenarioOf(choices);
  const overview = useQuery('overview', scenario);
  const isUntouched = JSON.stringify(scenario) === JSON.stringify(scenarioOf(AS_RECORDED));
  // It takes several replays, so it is asked for once the chart is up.
  const insight = useQuery('insight', overview.value && isUntouched && tab === 'Request' ? null : undefined).value;
  useEffect(() => void act('select', { scenario, index }), [JSON.stringify(scenario), index]);

  const apply = (spec: string, caching?: Caching): void =>
    setChoices({
      ...choices,
      steps: stepsOf(spec, overview.value?.namedPolicies),
      ...(caching && { caching: caching.mode, ttl: caching.ttl }),
    });
  const preview = (spec: string, caching?: Caching): void => {
    apply(spec, caching);
    setTab('Request');
  };
  const showRequest = (shown: number): void => {
    setIndex(shown);
    setTab('Request');
  };
  const isForeign = overview.value?.isSimulated === false && choices.model === undefined;
  return (
    <>
      <ScenarioControls choices={choices} overview={overview.value} onChange={setChoices} />
      <Tabs names={TABS} current={tab} onChange={setTab} />
      {status.alerts.slice(0, MOST_ALERTS).map(({ rule, severity, message, range }) => (
        <Notice
          key={rule + message}
          kind={severity}
          action={
            <>
              <LinkButton onClick={() => act('reveal', range)}>Show</LinkButton>
              {rule === 'edit-loses-cache' && (
                <LinkButton onClick={() => act('run', 'acceptBaseline')}>Accept</LinkButton>
              )}
            </>
          }
        >
          {message}
        </Notice>
      ))}
      {isForeign && (
        <Notice
          kind="info"
          action={
            <Button
              isPrimary
              onClick={() => setChoices({ ...choices, model: DEFAULT_MODEL, caching: 'system-and-last' })}
            >
              What if on Claude?
            </Button>
          }
        >
          This is not a Claude conversation, so only what the file records is shown.
        </Notice>
      )}
      {overview.value?.isSimulated && !overview.value.isListed && overview.value.costUsd === null && (
        <Notice
          kind="info"
          action={
            <Button isPrimary onClick={() => act('run', 'treatModelAs')}>
              Treat as…
            </Button>
          }
        >
          The price and the cache minimum of {overview.value.modelName} are not known.
        </Notice>
      )}
      {insight && isUntouched && tab === 'Request' && (
        <Notice
          kind="insight"
          action={
            <Button
              isPrimary
              onClick={() => (insight.remedy ? apply(insight.remedy.spec, insight.remedy.caching) : setTab('Misses'))}
            >
              {insight.action}
            </Button>
          }
        >
          {insight.text}
        </Notice>
      )}
      <div class={`panel ${tab.toLowerCase()}`} role="tabpanel" aria-labelledby={`tab-${tab}`}>
        {tab === 'Request' && (
          <Answered query={overview} label="Replaying">
            {(value) => <RequestTab overview={value} scenario={scenario} index={index} onPick={setIndex} />}
          </Answered>
        )}
        {tab === 'Compare' && !isForeign && (
          <CompareTab scenario={scenario} modelId={overview.value?.modelId} onPreview={preview} />
        )}
        {tab === 'Misses' && !isForeign && (
          <MissesTab
            onShow={(shown) => {
              setChoices(AS_RECORDED);
              showRequest(shown);
            }}
          />
        )}
        {tab === 'Recall' && !isForeign && <RecallTab scenario={scenario} onApply={apply} onShow={showRequest} />}
      </div>
    </>
  );
}
