import type { VNode } from 'preact';
import { countOf, formatUsd, totalUsd } from '../src/core';
import type { Status } from '../src/protocol';
import type { Summary } from '../src/service/preview/summary';

const figuresText = ({ requests, cost, waste }: Summary): string =>
  `${countOf(requests, 'request')}, ${formatUsd(totalUsd(cost))} spent, ${formatUsd(waste.costUsd)} wasted`;

/** Says that the figures are a first pass, and afterwards what they were, if the full reading has changed them. */
export function FirstPassNote({
  firstPass,
  summary,
  status: { version, progress = 1 },
}: {
  firstPass: Summary;
  summary: Summary;
  status: Status;
}): VNode {
  const isReading = summary === firstPass;
  // In a later version, it is the log that has changed.
  const hasChanged = version === 1 && figuresText(firstPass) !== figuresText(summary);
  const text = isReading
    ? 'First figures, from usage alone. Reading the rest'
    : hasChanged
      ? `Figures updated. The first pass gave ${figuresText(firstPass)}.`
      : '';
  return (
    <p class="first-pass muted" role="status" title={text}>
      <span>{text}</span>
      {isReading && <progress aria-label="Reading the rest" {...(progress < 1 && { value: progress })} />}
    </p>
  );
}
