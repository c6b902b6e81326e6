import type { VNode } from 'preact';
import { DAY_MS, dayText, formatDay, formatUsd, type NamedSpend, spendText } from '../../../src/core';

/** Past this many days, those without a request are left out, or the bars would be hairlines. */
const MOST_DAYS_WITH_GAPS = 92;
const MOST_LABELS = 10;
const MOST_BARS_WITH_FIGURES = 14;

export function DayChart({ days }: { days: readonly NamedSpend[] }): VNode | null {
  const byName = new Map(days.map((day) => [day.name, day]));
  const dated = days.map(({ name }) => Date.parse(name)).filter(Number.isFinite);
  const [firstMs = 0, lastMs = 0] = [dated[0], dated.at(-1)];
  const span = (lastMs - firstMs) / DAY_MS + 1;
  const showsGaps = span <= MOST_DAYS_WITH_GAPS;
  const times = showsGaps ? Array.from({ length: span }, (_, rank) => firstMs + rank * DAY_MS) : dated;
  const peakUsd = Math.max(...days.map(({ knownCostUsd }) => knownCostUsd));
  if (dated.length === 0 || peakUsd === 0) return null;
  const stride = Math.ceil(times.length / MOST_LABELS);
  const hasFigures = times.length <= MOST_BARS_WITH_FIGURES;
  const undated = days.find(({ name }) => Number.isNaN(Date.parse(name)));
  const heightOf = (usd: number): string => `${(usd / peakUsd) * 100}%`;
  return (
    <>
      <div class="days" role="img" aria-label={`Spend on each day from ${dayText(firstMs)} to ${dayText(lastMs)}`}>
        {times.map((timeMs, rank) => {
          const day = byName.get(dayText(timeMs));
          const wasted = day && day.wasteUsd > 0 ? `, of which ${formatUsd(day.wasteUsd)} wasted` : '';
          const hint = day ? spendText(day) + wasted : 'no requests';
          return (
            <div key={timeMs} class="day" title={`${formatDay(timeMs)}: ${hint}`}>
              {day && (hasFigures || day.knownCostUsd === peakUsd) && <span class="total">{spendText(day)}</span>}
              {day && day.wasteUsd > 0 && <span class="waste" style={{ height: heightOf(day.wasteUsd) }} />}
              {day && <span class="needed" style={{ height: heightOf(day.knownCostUsd - day.wasteUsd) }} />}
              {rank % stride === 0 && <span class="date">{formatDay(timeMs, !showsGaps)}</span>}
            </div>
          );
        })}
      </div>
      <ul class="legend">
        <li>Spend by day (UTC){!showsGaps && ', without the days that had none'}:</li>
        <li>
          <span class="swatch needed" />
          needed
        </li>
        <li>
          <span class="swatch waste" />
          wasted
        </li>
        {undated && <li>Not shown: {spendText(undated)} that has no date</li>}
      </ul>
    </>
  );
}
