import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  WASTE_MEANS,
  wasteFigureOf,
  wasteVerdictText,
  brokenLinesText,
  caveatsText,
  baseNameOf,
  countOf,
  type FolderReport,
  formatShare,
  hitRate,
  type ProjectSpend,
  spendText,
  typicalText,
  type WrittenPeriod,
} from '../src/core';
import { Planner } from './compare/planner';
import { DayChart } from './context/report/day-chart';
import { PeriodControls } from './context/report/period-controls';
import './context/report/report.css';
import { Causes, SpendTable } from './context/report/spend';
import { Conversations, Projects } from './context/report/tables';
import { keyOfWindow, Windows, windowTitle } from './context/report/windows';
import { LinkButton } from './controls';
import { act, useQuery, useSaved } from './host';
import { Answered, Notice, Stat } from './parts';

export function FolderReportView({ name }: { name: string }): VNode {
  const [period, setPeriod] = useSaved<WrittenPeriod>('report.period', {});
  const [reading, setReading] = useState(0);
  const [chosen, setChosen] = useSaved<string | undefined>('report.project', undefined);
  const query = useQuery('report', { ...period, project: chosen, reading });
  const report = query.error === undefined ? query.value : undefined;
  const project = report?.byProject.find(({ folder }) => folder === chosen);
  return (
    <div class="panel report">
      <header>
        <div class="about">
          <h2 class="name">{project ? `${project.name}, in ${name}` : name}</h2>
          <p class="muted">
            {report &&
              `${countOf(report.requests, 'request')} in ${countOf(report.byConversation.length, 'conversation')} · `}
            {project && (
              <>
                <LinkButton onClick={() => setChosen(undefined)}>Show all projects</LinkButton> ·{' '}
              </>
            )}
            <LinkButton onClick={() => setReading(reading + 1)}>Refresh</LinkButton> ·{' '}
            <LinkButton onClick={() => act('exportPage', period)}>
              {project ? 'Export all projects…' : 'Export…'}
            </LinkButton>{' '}
            · <LinkButton onClick={() => act('chooseFolder', null)}>Another folder…</LinkButton>
          </p>
        </div>
        {report && report.requests > 0 && (
          <div class="stats" role="status" aria-label="Totals">
            <Stat value={spendText(report)} label="spent" hint="Recorded usage at list price" />
            <Stat {...wasteFigureOf(report.wasteUsd, report.unjudgedRequests)} hint={WASTE_MEANS} />
            <Stat value={formatShare(hitRate(report.usage))} label="cached" hint="Input that was read from the cache" />
          </div>
        )}
      </header>
      <PeriodControls period={period} onChange={setPeriod} />
      <Answered query={query} label={`Reading ${name}`}>
        {(value) => (
          <>
            {value.requests > 0 ? (
              <Report report={value} project={project} onChoose={setChosen} />
            ) : (
              <p class="empty">{emptyText(value, name)}</p>
            )}
            {value.unreadable.map(({ path, message }) => (
              <Notice key={path} kind="warning">
                {baseNameOf(path)}: {message}
              </Notice>
            ))}
            {value.brokenLines > 0 && <p class="muted">{brokenLinesText(value.brokenLines)}</p>}
          </>
        )}
      </Answered>
    </div>
  );
}

function emptyText({ outsideRequests, undatedRequests, mockedRequests }: FolderReport, name: string): string {
  const others = outsideRequests + undatedRequests;
  if (others === 0 && mockedRequests > 0)
    return `The usage recorded in ${name} is far too small, as from a mock. Open a log by itself for a simulated cost.`;
  return others > 0
    ? `No request falls in this period. Choose “All time” to see ${countOf(others, 'other')}.`
    : `No file in ${name} has recorded usage. A report needs logs that hold the API's responses.`;
}

interface ReportProps {
  readonly report: FolderReport;
  readonly project: ProjectSpend | undefined;
  readonly onChoose: (folder: string | undefined) => void;
}

function Report({ report, project, onChoose }: ReportProps): VNode {
  const { byConversation, byProject, byTemplate, byModel, byDay, turns, tokensPerExchange, overheadTokens } = report;
  const [windowKey, setWindowKey] = useSaved<string | undefined>('report.window', undefined);
  const limitWindow = report.windows.find((other) => keyOfWindow(other) === windowKey);
  const conversations = limitWindow?.conversations ?? byConversation;
  return (
    <>
      <section aria-label="Spend by day">
        <div class="verdict">
          <h2>{wasteVerdictText(report)}</h2>
          <p class="muted">
            {WASTE_MEANS} {report.unjudgedText}
          </p>
        </div>
        <DayChart days={byDay} />
      </section>
      <Causes waste={report.waste} wasteUsd={report.wasteUsd} />
      {byTemplate.length > 1 && (
        <section>
          <h2>Templates</h2>
          <SpendTable label="Spend by template" title="Template" rows={byTemplate} />
        </section>
      )}
      {byProject.length > 1 && <Projects projects={byProject} chosen={project} onChoose={onChoose} />}
      {report.windows.length > 0 && <Windows windows={report.windows} chosen={limitWindow} onChoose={setWindowKey} />}
      <section>
        <div class="line">
          <h2>
            Conversations{project && ` in ${project.name}`},{' '}
            {limitWindow ? `${windowTitle(limitWindow)}, the dearest first` : 'the most wasteful first'}
          </h2>
          {project && <LinkButton onClick={() => onChoose(undefined)}>Show all projects</LinkButton>}
          {limitWindow && <LinkButton onClick={() => setWindowKey(undefined)}>Show all times</LinkButton>}
        </div>
        <Conversations conversations={conversations.filter(({ folder }) => !project || folder === project.folder)} />
      </section>
      <p class="muted">
        Costs are recorded usage at list price. {caveatsText({ ...report, unjudgedText: undefined }).join(' ')}
      </p>
      <details>
        <summary>By model and by day</summary>
        <SpendTable label="Spend by model" title="Model" rows={byModel} />
        <SpendTable label="Spend on each day" title="Day (UTC)" rows={byDay} />
      </details>
      <details>
        <summary>The typical conversation, and a window that fits a budget</summary>
        <p>{typicalText(report).join(' ')}</p>
        {turns && tokensPerExchange && (
          <Planner
            traffic={{
              overheadTokens: overheadTokens ?? 0,
              tokensPerTurn: tokensPerExchange.mean,
              medianTurns: turns.median,
              p90Turns: turns.p90,
            }}
            model={byModel[0]?.name}
            action={{ title: 'Copy the policy', run: (spec) => act('copy', spec) }}
          />
        )}
      </details>
    </>
  );
}
