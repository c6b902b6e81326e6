import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { DEFAULT_MODEL } from '../src/core';
import type { Status } from '../src/protocol';
import { AS_RECORDED } from '../src/service/preview/as-recorded';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { Summary } from '../src/service/preview/summary';
import { CompareTab } from './compare/compare-tab';
import { ContextTab } from './context/context-tab';
import { FirstPassNote } from './first-pass';
import { Header } from './header';
import { act, useQuery, useSaved } from './host';
import { LayersTab } from './layers/layers-tab';
import { MissesTab } from './misses-tab';
import { Notices } from './notices';
import { OverviewTab } from './overview/overview-tab';
import { Answered, Notice, Progress } from './parts';
import { RecallTab } from './recall-tab';
import { RequestTab } from './request/request-tab';
import { ScenarioControls } from './scenario';
import { TabPanel, Tabs } from './tabs';

const TABS = ['Overview', 'Layers', 'Context', 'Request', 'Misses', 'Compare', 'Recall'] as const;
export type Tab = (typeof TABS)[number];

/** The others are about the file as recorded. */
const TABS_WITH_SCENARIO: ReadonlySet<Tab> = new Set(['Request', 'Compare', 'Recall']);

export function Preview({ status }: { status: Status }): VNode {
  const { value, error, progress } = useQuery('summary', null);
  const firstPass = useQuery('firstPass', status.hasFirstPass ? null : undefined, 1).value;
  const summary = value ?? (error ? undefined : firstPass);
  if (summary) return <Screen status={status} summary={summary} firstPass={firstPass} />;
  return error ? <Notice kind="error">{error}</Notice> : <Progress label="Adding up" share={progress} />;
}

function Screen({ status, summary, firstPass }: { status: Status; summary: Summary; firstPass?: Summary }): VNode {
  const [chosen, setScenario] = useSaved<PreviewScenario>('scenario', AS_RECORDED);
  const scenario = summary.refusal ? AS_RECORDED : chosen;
  const refusal = summary.refusal ? <Notice kind="info">{summary.refusal}</Notice> : undefined;
  // A lone request has no traffic to sum up.
  const [tab, setTab] = useSaved<Tab>('tab', summary.requests > 1 ? 'Overview' : 'Request');
  // Without an index, the newest request is shown and followed.
  const [index, setIndex] = useSaved<number | undefined>('index', undefined);
  const [template, setTemplate] = useSaved<string | undefined>('template', undefined);
  const overview = useQuery('overview', scenario);
  useEffect(() => void act('select', { scenario, index }), [JSON.stringify(scenario), index]);

  const pick = (picked: number | undefined): void =>
    setIndex(picked === overview.value?.lastIndex ? undefined : picked);
  const showRequest = (shown: number | undefined): void => {
    setIndex(shown);
    setTab('Request');
  };
  const showRecorded = (shown: number | undefined): void => {
    setScenario(AS_RECORDED);
    showRequest(shown);
  };
  const preview = (next: PreviewScenario, where: Tab = 'Request'): void => {
    setScenario(next);
    setTab(where);
  };
  const showLayers = (name: string): void => {
    setTemplate(name);
    setTab('Layers');
  };
  const { destination } = status;
  useEffect(() => {
    if (destination?.showsAnswers) setTab('Recall');
    else if (destination) showRecorded(destination.index ?? new Map(summary.threads).get(destination.thread ?? ''));
  }, [destination?.serial]);

  const isForeign = !summary.isSimulated && scenario.model === undefined;
  const tryClaude = (): void => preview({ ...scenario, model: DEFAULT_MODEL, caching: 'system-and-last' });
  return (
    <>
      <Header status={status} summary={summary} />
      <div class="tab-row">
        <Tabs label="Views" names={TABS} current={tab} onChange={setTab} />
        {firstPass && <FirstPassNote firstPass={firstPass} summary={summary} status={status} />}
      </div>
      <Notices
        alerts={status.alerts}
        overview={overview.value}
        onTryClaude={isForeign && !refusal ? tryClaude : undefined}
      />
      <div hidden={!TABS_WITH_SCENARIO.has(tab) || refusal !== undefined}>
        <ScenarioControls scenario={scenario} overview={overview.value} onChange={setScenario} />
      </div>
      <TabPanel name="Overview" current={tab}>
        <OverviewTab
          summary={summary}
          fillsIn={status.hasFirstPass === true}
          onPreview={preview}
          onShow={showRecorded}
          onOpenTab={setTab}
          onShowLayers={showLayers}
        />
      </TabPanel>
      <TabPanel name="Layers" current={tab}>
        {refusal ??
          (summary.isSimulated ? (
            <LayersTab template={template} onChoose={setTemplate} />
          ) : (
            <p class="empty">The cache rules of this model are not known, so its layers cannot be priced.</p>
          ))}
      </TabPanel>
      <TabPanel name="Context" current={tab}>
        <ContextTab index={index} onPick={pick} onPreview={(spec) => preview({ ...AS_RECORDED, spec })} />
      </TabPanel>
      <TabPanel name="Request" current={tab}>
        <Answered query={overview} label="Replaying">
          {(value) => <RequestTab overview={value} scenario={scenario} index={index} onPick={pick} />}
        </Answered>
      </TabPanel>
      <TabPanel name="Misses" current={tab}>
        {summary.isSimulated && <MissesTab onShow={showRecorded} />}
      </TabPanel>
      <TabPanel name="Compare" current={tab}>
        {refusal ?? (!isForeign && <CompareTab scenario={scenario} onPreview={preview} />)}
      </TabPanel>
      <TabPanel name="Recall" current={tab}>
        {refusal ??
          (!isForeign && (
            <RecallTab
              scenario={scenario}
              onApply={(spec) => setScenario({ ...scenario, spec })}
              onShow={showRequest}
            />
          ))}
      </TabPanel>
    </>
  );
}
