import type { VNode } from 'preact';
import { dayText, periodOf, type WrittenPeriod } from '../../../src/core';
import { TextField } from '../../controls';

const PRESETS: readonly (readonly [title: string, since: string | undefined])[] = [
  ['All time', undefined],
  ['Today', '1d'],
  ['Last 7 days', '7d'],
  ['Last 30 days', '30d'],
];

interface PeriodControlsProps {
  readonly period: WrittenPeriod;
  readonly onChange: (period: WrittenPeriod) => void;
}

export function PeriodControls({ period, onChange }: PeriodControlsProps): VNode {
  // A preset moves on with the calendar, and is shown as the day that it means now.
  const { sinceMs } = periodOf({ since: period.since }, Date.now());
  const isPreset = PRESETS.some(([, since]) => since === period.since);
  const shown = isPreset && sinceMs !== undefined ? { ...period, since: dayText(sinceMs) } : period;
  const field = (label: string, end: keyof WrittenPeriod): VNode => {
    const change = (text: string): void => {
      const next = { ...shown, [end]: text.trim() || undefined };
      // Throws for a date that cannot be read, which the field then refuses.
      periodOf(next, Date.now());
      onChange(next);
    };
    return <TextField label={label} placeholder="YYYY-MM-DD" value={shown[end] ?? ''} onChange={change} />;
  };
  return (
    <div class="line period" role="group" aria-label="Period">
      <span class="presets">
        {PRESETS.map(([title, since]) => (
          <button
            key={title}
            type="button"
            aria-pressed={period.since === since && period.until === undefined}
            onClick={() => onChange({ since })}
          >
            {title}
          </button>
        ))}
      </span>
      <span class="line">
        {field('From', 'since')}
        {field('to', 'until')}
      </span>
    </div>
  );
}
