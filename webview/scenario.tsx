import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  type CachingMode,
  formatLifetime,
  formatPolicy,
  KNOWN_MODELS,
  type OptionValues,
  parsePolicy,
  POLICIES,
  type PolicyOption,
  PRESETS,
  policyName,
  withoutTemplates,
} from '../src/core';
import { messageOf } from '../src/service/errors';
import { AS_RECORDED, isAsRecorded } from '../src/service/preview/as-recorded';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { Overview } from '../src/service/preview/views';
import { LinkButton, NumberField, Select, TextField } from './controls';
import { useQuery, useSaved } from './host';
import { Notice } from './parts';

interface Step {
  readonly name: string;
  readonly values: OptionValues;
}

/** Steps that do not make a valid policy. They stay in the controls to be put right, while the spec `over` still applies. */
interface Refused {
  readonly steps: readonly Step[];
  readonly over: string;
  readonly reason: string;
}

const CACHINGS: readonly [CachingMode, string][] = [
  ['as-written', 'as written'],
  ['automatic', 'automatic'],
  ['system-and-last', 'system and last message'],
];
const MODELS = KNOWN_MODELS.filter(({ status }) => status !== 'retired').map(({ id, name }) => [id, name] as const);
const SHOWN_OPTIONS = 3;
/** For keys that are no plain word themselves. */
const OPTION_LABELS: Readonly<Record<string, string>> = {
  pin: 'keep first',
  trimTo: 'cut to',
  step: 'at a time',
  trigger: 'when over',
  triggerUnit: 'counting',
  clearAtLeast: 'clear at least',
  max: 'at most',
};

interface ControlsProps {
  readonly scenario: PreviewScenario;
  readonly overview: Overview | undefined;
  readonly onChange: (scenario: PreviewScenario) => void;
}

export function ScenarioControls({ scenario, overview, onChange }: ControlsProps): VNode {
  const [showsAll, setShowsAll] = useSaved('showsAllOptions', false);
  const [lastRefused, setRefused] = useState<Refused>();
  const named = overview?.namedPolicies ?? {};
  const refused = lastRefused?.over === scenario.spec ? lastRefused : undefined;
  const stepsOf = (spec: string): Step[] =>
    parsePolicy(spec, named).steps.map(({ definition, values }) => ({ name: definition.name, values }));
  const steps = refused?.steps ?? orNone(() => stepsOf(scenario.spec));
  // A recipe starts from the file as recorded, which goes without saying.
  const firstShown = !showsAll && steps.length > 1 && steps[0]?.name === 'as-recorded' ? 1 : 0;
  const isOneStep = steps.length - firstShown === 1;
  // A recipe's steps fit its templates and one another, so they are named and not laid open.
  const isRecipe = !showsAll && withoutTemplates(scenario.spec) !== scenario.spec;
  const setSpec = (spec: string): void => {
    onChange({ ...scenario, spec: formatPolicy(stepsOf(spec)) });
    setRefused(undefined);
  };
  const setSteps = (next: readonly Step[]): void => {
    try {
      setSpec(formatPolicy(next));
    } catch (error) {
      setRefused({ steps: next, over: scenario.spec, reason: messageOf(error) });
    }
  };
  const policies = [
    ...POLICIES.map(({ name, title }) => [name, title] as const),
    ...Object.keys({ ...PRESETS, ...named }).map((name) => [name, `Preset: ${name}`] as const),
  ];
  const suggestedSpecs = useQuery('suggestedSpecs', { model: scenario.model }).value;
  // A policy starts at a size that does something to this transcript.
  const suited = (name: string): Step[] => stepsOf(suggestedSpecs?.find((spec) => spec.split(':')[0] === name) ?? name);
  const stepControls = (step: Step, index: number): VNode => {
    const { description, options = {} } = POLICIES.find(({ name }) => name === step.name) ?? {};
    const shown = Object.entries(options).filter((_, nth) => showsAll || (nth < SHOWN_OPTIONS && isOneStep));
    return (
      <div class="line step" key={index} role="group" aria-label={`Step ${index + 1}`}>
        <Select
          label={index === firstShown ? 'Policy' : 'then'}
          hint={description}
          value={step.name}
          options={policies}
          onChange={(name) => setSteps(isOneStep ? suited(name) : steps.toSpliced(index, 1, ...suited(name)))}
        />
        {shown.map(([key, option]) => (
          <OptionField
            key={`${step.name} ${key}`}
            label={OPTION_LABELS[key] ?? key}
            option={option}
            value={step.values[key] ?? option.default}
            onChange={(value) => setSteps(steps.with(index, { ...step, values: { ...step.values, [key]: value } }))}
          />
        ))}
        {steps.length > 1 && showsAll && (
          <LinkButton label={`Remove step ${index + 1}`} onClick={() => setSteps(steps.toSpliced(index, 1))}>
            Remove
          </LinkButton>
        )}
      </div>
    );
  };
  const seconds = overview?.lifetimeSeconds;
  const lifetimes = seconds ? (['5m', '1h'] as const).map((ttl) => [ttl, formatLifetime(seconds[ttl])] as const) : [];
  const reset = (): void => {
    setRefused(undefined);
    onChange(AS_RECORDED);
  };
  return (
    <section class="scenario" aria-label="What if">
      <div class="line">
        {isRecipe ? (
          <span class="field">
            <span>Recipe</span> {policyName(scenario.spec)}
          </span>
        ) : (
          steps.map(stepControls).slice(firstShown)
        )}
        <Select
          label="Model"
          value={scenario.model ?? ''}
          options={[['', 'as written'], ...MODELS]}
          onChange={(model) => onChange({ ...scenario, model: model || undefined })}
        />
        <Select
          label="Breakpoints"
          hint="The places up to which the prompt is cached"
          value={scenario.caching}
          options={CACHINGS}
          onChange={(caching) => onChange({ ...scenario, caching })}
        />
        <Select
          label="Lifetime"
          hint="How long the cache lasts without being read (TTL)"
          value={scenario.ttl ?? ''}
          options={[['', 'as written'], ...lifetimes]}
          onChange={(ttl) => onChange({ ...scenario, ttl: ttl || undefined })}
        />
        <span class="actions">
          {' '}
          <LinkButton label={showsAll ? 'Less detail' : 'More options'} onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Less' : 'More'}
          </LinkButton>
          {!isAsRecorded(scenario) && <LinkButton onClick={reset}>Reset</LinkButton>}
        </span>{' '}
      </div>
      {showsAll && (
        <div class="line">
          <TextField
            isWide
            label="Spec"
            hint="As the command line and the library take it"
            value={scenario.spec}
            onChange={setSpec}
          />
          <LinkButton onClick={() => setSteps([...steps, ...suited('token-window')])}>Add a step</LinkButton>
        </div>
      )}
      {refused && <Notice kind="error">Not applied: {refused.reason}</Notice>}
    </section>
  );
}

/** A saved spec may use a name that has since left the configuration. The tab then says so. */
function orNone(read: () => Step[]): Step[] {
  try {
    return read();
  } catch {
    return [];
  }
}

interface OptionProps {
  readonly label: string;
  readonly option: PolicyOption;
  readonly value: string | number;
  readonly onChange: (value: string | number) => void;
}

function OptionField({ label, option, value, onChange }: OptionProps): VNode {
  const shared = { label, hint: option.description };
  if (option.kind === 'count')
    return (
      <NumberField
        {...shared}
        isRequired
        least={option.minimum}
        value={Number(value)}
        onChange={(count) => onChange(count ?? value)}
      />
    );
  if (option.kind === 'text') return <TextField {...shared} value={String(value)} onChange={onChange} />;
  return (
    <Select
      {...shared}
      value={String(value)}
      options={option.values.map((choice) => [choice, choice])}
      onChange={onChange}
    />
  );
}
