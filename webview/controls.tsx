// The only module that imports the archived toolkit.
import { provideVSCodeDesignSystem, vsCodeButton, vsCodeCheckbox } from '@vscode/webview-ui-toolkit';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';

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

/** Reports each whole value as it is typed; an empty field is undefined. */
export function NumberField({
  label,
  hint,
  value,
  onChange,
  isDecimal,
  placeholder,
}: FieldProps<number | undefined> & { isDecimal?: boolean; placeholder?: string }): VNode {
  const [text, setText] = useState(String(value ?? ''));
  const parse = (typed: string): number | undefined =>
    typed.trim() === '' ? undefined : Number(isDecimal ? typed : typed.replace(/[,_ ]/g, '').replace(/k$/i, '000'));
  const isValid = (parsed: number | undefined): boolean =>
    parsed === undefined || (parsed >= 0 && (isDecimal ? Number.isFinite(parsed) : Number.isSafeInteger(parsed)));
  useEffect(() => {
    if (parse(text) !== value) setText(String(value ?? ''));
  }, [value]);
  const typed = (next: string): void => {
    setText(next);
    if (isValid(parse(next))) onChange(parse(next));
  };
  return (
    <label class="field" title={hint}>
      <span>{label}</span>
      <input
        inputMode="decimal"

        value={text}
        placeholder={placeholder}
        aria-invalid={!isValid(parse(text))}
        onInput={({ currentTarget }) => typed(currentTarget.value)}
      />
    </label>
  );
}

/** Reports its text on Enter, or when the focus leaves. */
export function TextField({ label, hint, value, onChange, isWide }: FieldProps<string> & { isWide?: boolean }): VNode {
  const [text, setText] = useState(value);
  useEffect(() => setText(value), [value]);
  return (
    <label class={isWide ? 'field wide' : 'field'} title={hint}>
      <span>{label}</span>
      <input
        size={12}
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onChange={({ currentTarget }) => onChange(currentTarget.value)}
      />
    </label>
  );
}
