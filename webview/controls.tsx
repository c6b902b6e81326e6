// The only module that imports the archived toolkit.
import { provideVSCodeDesignSystem, vsCodeButton, vsCodeCheckbox } from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { formatCount } from '../src/core';
import { messageOf } from '../src/service/errors';
import { parseNumber } from './parse-number';

provideVSCodeDesignSystem().register(vsCodeButton(), vsCodeCheckbox());

interface ButtonProps {
  readonly onClick: () => unknown;
  readonly isPrimary?: boolean;
  readonly children: ComponentChildren;
}

export function Button({ onClick, isPrimary, children }: ButtonProps): VNode {
  return h(
    'vscode-button',
    { appearance: isPrimary ? 'primary' : 'secondary', onClick: () => void onClick() },
    children,
  ) as VNode;
}

/** A lesser action, which reads as a link. */
export function LinkButton({ onClick, children, label }: Omit<ButtonProps, 'isPrimary'> & { label?: string }): VNode {
  return (
    <button type="button" class="link" aria-label={label} title={label} onClick={() => void onClick()}>
      {children}
    </button>
  );
}

interface FieldProps<Value> {
  readonly label: string;
  readonly hint?: string;
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

export function Checkbox({ label, value, onChange }: FieldProps<boolean>): VNode {
  const changed = ({ target }: Event): void => onChange((target as HTMLInputElement).checked);
  return h('vscode-checkbox', { checked: value, onChange: changed }, label) as VNode;
}

export function Select<Value extends string>({
  label,
  hint,
  value,
  onChange,
  options,
}: FieldProps<Value> & { options: readonly (readonly [Value, string])[] }): VNode {
  return (
    <label class="field" title={hint}>
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value as Value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface DraftProps {
  readonly label: string;
  readonly hint?: string;
  /** The value in force, as text. */
  readonly written: string;
  /** Takes what was typed, or says why it cannot. */
  readonly commit: (text: string) => string | undefined;
  readonly placeholder?: string;
  readonly isNumber?: boolean;
  readonly isWide?: boolean;
}

/** Nothing changes until Enter is pressed or the focus leaves. Escape puts the value back. */
function DraftField({ label, hint, written, commit, placeholder, isNumber, isWide }: DraftProps): VNode {
  // `over` is the value that was in force when the text was refused.
  const [typed, setDraft] = useState<{ text: string; refusal?: string; over?: string }>();
  // A refused text gives way to a value that was set elsewhere. One that is still being typed does not.
  const draft = (typed?.over ?? written) === written ? typed : undefined;
  const refusalId = useId();
  const finish = (text: string): void => {
    const refusal = text === written ? undefined : commit(text);
    setDraft(refusal === undefined ? undefined : { text, refusal, over: written });
  };
  return (
    <span class={isWide ? 'field wide' : 'field'}>
      <label title={hint}>
        <span>{label}</span>
        <input
          inputMode={isNumber ? 'decimal' : undefined}
          size={12}
          spellcheck={false}
          value={draft?.text ?? written}
          placeholder={placeholder}
          aria-invalid={draft?.refusal !== undefined}
          aria-describedby={draft?.refusal && refusalId}
          onInput={({ currentTarget }) => setDraft({ text: currentTarget.value })}
          onBlur={({ currentTarget }) => finish(currentTarget.value)}
          onKeyDown={({ key, currentTarget }) => {
            if (key === 'Enter') finish(currentTarget.value);
            if (key === 'Escape') setDraft(undefined);
          }}
        />
      </label>
      {draft?.refusal && (
        <span id={refusalId} class="dearer refusal" role="alert">
          {draft.refusal}
        </span>
      )}
    </span>
  );
}

interface NumberProps extends FieldProps<number | undefined> {
  readonly isDecimal?: boolean;
  /** Otherwise an empty field is undefined. */
  readonly isRequired?: boolean;
  readonly least?: number;
  readonly most?: number;
  readonly placeholder?: string;
}

export function NumberField({
  value,
  onChange,
  isDecimal,
  isRequired,
  least = 0,
  most = Infinity,
  ...shown
}: NumberProps): VNode {
  const commit = (text: string): string | undefined => {
    const parsed = parseNumber(text);
    const isAllowed =
      parsed === undefined
        ? text.trim() === '' && !isRequired
        : parsed >= least && parsed <= most && (isDecimal || Number.isInteger(parsed));
    if (!isAllowed)
      return `Not applied: give a ${isDecimal ? '' : 'whole '}number from ${formatCount(least)}${most < Infinity ? ` to ${formatCount(most)}` : ''}.`;
    onChange(parsed);
    return undefined;
  };
  return <DraftField {...shown} isNumber written={String(value ?? '')} commit={commit} />;
}

/** If `onChange` throws, the text is refused with its message. */
export function TextField({
  value,
  onChange,
  ...shown
}: FieldProps<string> & { isWide?: boolean; placeholder?: string }): VNode {
  const commit = (text: string): string | undefined => {
    try {
      onChange(text);
      return undefined;
    } catch (error) {
      return `Not applied: ${messageOf(error)}`;
    }
  };
  return <DraftField {...shown} written={value} commit={commit} />;
}

interface FormProps {
  readonly label: string;
  readonly onSubmit: () => void;
  /** Is given the function that submits, for its button. */
  readonly children: (submit: () => void) => ComponentChildren;
}

/** Enter in a field submits, once that field's value is in force and unless some field was refused. */
export function Form({ label, onSubmit, children }: FormProps): VNode {
  const element = useRef<HTMLDivElement>(null);
  const [submissions, setSubmissions] = useState(0);
  const submit = (): void => setSubmissions(submissions + 1);
  useEffect(() => {
    if (submissions > 0 && !element.current?.querySelector('[aria-invalid=true]')) onSubmit();
  }, [submissions]);
  return (
    <div
      class="line"
      role="form"
      aria-label={label}
      ref={element}
      onKeyDown={({ key, target }) => key === 'Enter' && target instanceof HTMLInputElement && submit()}
    >
      {children(submit)}
    </div>
  );
}
