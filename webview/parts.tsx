import type { ComponentChildren, VNode } from 'preact';
import { patternOf } from '../src/service/preview/search-pattern';
import type { MissDetail } from '../src/service/preview/views';
import { LinkButton } from './controls';
import type { Query } from './host';

const SIGNS = { error: '✕', warning: '!', info: 'i' };

export function Notice({
  kind,
  children,
  action,
}: {
  kind: keyof typeof SIGNS;
  children: ComponentChildren;
  action?: ComponentChildren;
}): VNode {
  return (
    <div class={`notice ${kind}`} role={kind === 'error' ? 'alert' : 'status'}>
      <span class="sign" aria-hidden="true">
        {SIGNS[kind]}
      </span>
      <span class="text">{children}</span>
      {action}
    </div>
  );
}

export function Progress({ label, share }: { label: string; share?: number }): VNode {
  return (
    <p class="loading">
      {label}
      <progress aria-label={label} {...(share !== undefined && { value: share })} />
    </p>
  );
}

/** Shows a query's answer, dimmed while a newer one is on its way. */
export function Answered<Value>({
  query,
  label,
  children,
}: {
  query: Query<Value>;
  label: string;
  children: (value: Value) => ComponentChildren;
}): VNode {
  if (query.value === undefined)
    return query.error ? (
      <Notice kind="error">{query.error}</Notice>
    ) : (
      <Progress label={label} share={query.progress} />
    );
  // Hidden and not removed, so that what is open in it outlasts the error.
  return (
    <>
      {query.error && <Notice kind="error">{query.error}</Notice>}
      <div class="answer" aria-busy={query.isBusy} hidden={query.error !== undefined}>
        {children(query.value)}
      </div>
    </>
  );
}

/** Marks a result whose inputs have changed since it was worked out. */
export function Stale({ reason, onRefresh }: { reason: string; onRefresh: () => void }): VNode {
  return (
    <Notice kind="warning" action={<LinkButton onClick={onRefresh}>Work it out again</LinkButton>}>
      Stale: {reason}
    </Notice>
  );
}

/** A large figure over its label. Several go in a `<div class="stats">`. */
export function Stat({ value, label, hint }: { value: ComponentChildren; label: string; hint?: string }): VNode {
  return (
    <div class="stat" title={hint}>
      <strong>{value}</strong> <span>{label}</span>
    </div>
  );
}

/** A size beside its figure, from 0 to 1. `tone` is a class that colours it. */
export function Bar({ share, tone = '' }: { share: number; tone?: string }): VNode {
  return (
    <span class={`bar ${tone}`} aria-hidden="true">
      {share > 0 && <span style={{ width: `${Math.min(1, share) * 100}%` }} />}
    </span>
  );
}

export function Figure({ value, label }: { value: ComponentChildren; label: string }): VNode {
  return (
    <span class="figure">
      <strong>{value}</strong> {label}
    </span>
  );
}

/** Lets a range such as "$1 to $2" break over two lines, to keep its column narrow. */
export function Span({ text }: { text: string }): VNode {
  return (
    <>
      {text.split(/(?= to )/).map((part) => (
        <span key={part} class="range">
          {part}
        </span>
      ))}
    </>
  );
}

/** The class of a cost, against what it was. */
export function trendOf(costUsd: number | null, baselineUsd: number | null): string | undefined {
  const change = (costUsd ?? 0) - (baselineUsd ?? 0);
  return change > 1e-9 ? 'dearer' : change < -1e-9 ? 'cheaper' : undefined;
}

export function TextDiff({ parts }: { parts: MissDetail['diff'] }): VNode {
  return (
    <pre class="code">
      {parts.map(({ kind, text }, nth) =>
        kind === 'added' ? <ins key={nth}>{text}</ins> : kind === 'removed' ? <del key={nth}>{text}</del> : text,
      )}
    </pre>
  );
}

const MOST_MARKS = 200;

/** A text with each place marked where `found` stands in it. */
export function Marked({ text, found }: { text: string; found: string }): VNode {
  const pattern = patternOf(found);
  const parts = pattern ? text.split(pattern) : [text];
  return (
    <>{parts.map((part, nth) => (nth % 2 === 1 && nth < MOST_MARKS * 2 ? <mark key={nth}>{part}</mark> : part))}</>
  );
}
