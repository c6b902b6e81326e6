import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { IsShown } from './host';

interface TabsProps<Name extends string> {
  readonly label: string;
  readonly names: readonly Name[];
  readonly current: Name;
  readonly onChange: (name: Name) => void;
}

export function Tabs<Name extends string>({ label, names, current, onChange }: TabsProps<Name>): VNode {
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    const step = key === 'ArrowRight' ? 1 : key === 'ArrowLeft' ? -1 : 0;
    const next = names.at((names.indexOf(current) + step) % names.length);
    if (step === 0 || !next) return;
    onChange(next);
    document.getElementById(idOf(next))?.focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
      {names.map((name) => (
        <button
          key={name}
          id={idOf(name)}
          type="button"
          role="tab"
          aria-selected={name === current}
          tabIndex={name === current ? 0 : -1}
          onClick={() => onChange(name)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}

const idOf = (name: string): string => `tab-${name.replace(/\W/g, '-')}`;

/** Is drawn when it is first shown, and then kept, with all that was typed, opened or worked out in it. */
export function TabPanel({
  name,
  current,
  children,
}: {
  name: string;
  current: string;
  children: ComponentChildren;
}): VNode | null {
  const isShown = name === current;
  const wasShown = useRef(false);
  wasShown.current ||= isShown;
  if (!wasShown.current) return null;
  return (
    <div
      class={`panel ${name.toLowerCase()}`}
      role="tabpanel"
      aria-labelledby={idOf(name)}
      hidden={!isShown}
      tabIndex={0}
    >
      <IsShown.Provider value={isShown}>{children}</IsShown.Provider>
    </div>
  );
}
