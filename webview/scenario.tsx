import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  type CachingMode,
  formatPolicy,
  KNOWN_MODELS,
  type OptionValues,
  parsePolicy,
  POLICIES,
  type PolicyOption,
  PRESETS,
  type Ttl,
} from '../src/core';
import { messageOf } from '../src/service/errors';
import type { PreviewScenario } from '../src/service/preview/questions';
import type { Overview } from '../src/service/preview/views';
import { LinkButton, NumberField, Select, TextField } from './controls';
import { act } from './host';
import { Notice } from './parts';

/** Steps, not a spec: values that are half typed may not parse. */
export interface Choices extends Omit<PreviewScenario, 'spec'> {
  readonly steps: readonly Step[];
}

interface Step {
  readonly name: string;
  readonly values: OptionValues;
}

export const AS_RECORDED: Choices = { steps: [{ name: 'as-recorded', values: {} }], caching: 'as-written' };

export function scenarioOf({ steps, ...others }: Choices): PreviewScenario {
  return { spec: formatPolicy(steps), ...others };
}

export function stepsOf(spec: string, named: Readonly<Record<string, string>> = {}): Step[] {
  return parsePolicy(spec, named).steps.map(({ definition, values }) => ({ name: definition.name, values }));
}

const CACHINGS: readonly [CachingMode, string][] = [
  ['as-written', 'as written'],
  ['automatic', 'automatic'],
  ['system-and-last', 'system + last'],
];
const TTLS: readonly [Ttl | '', string][] = [
  ['', 'as written'],
  ['5m', '5m'],
  ['1h', '1h'],
];
const MODELS = KNOWN_MODELS.filter(({ status }) => status !== 'retired').map(({ id, name }) => [id, name] as const);
const SHOWN_OPTIONS = 4;

interface ControlsProps {
  readonly choices: Choices;
  readonly overview: Overview | undefined;
  readonly onChange: (choices: Choices) => void;
}

export function ScenarioControls({ choices, overview, onChange }: ControlsProps): VNode {
  const [showsAll, setShowsAll] = useState(false);
  const [specError, setSpecError] = useState<string>();
  const { steps } = choices;
  const named = overview?.namedPolicies ?? {};
  const setSteps = (next: readonly Step[]): void => {
    setSpecError(undefined);
    onChange({ ...choices, steps: next });
  };
  const setSpec = (spec: string): void => {
    try {
      setSteps(stepsOf(spec, named));
    } catch (error) {
      setSpecError(messageOf(error));
    }
  };
  const policies = [
    ...POLICIES.map(({ name, title }) => [name, title] as const),
    ...Object.keys({ ...PRESETS, ...named }).map((name) => [name, `Preset: ${name}`] as const),
  ];
  // A policy starts at a size that does something to this transcript.
  const suited = (name: string): Step[] =>
    stepsOf(overview?.suggestedSpecs.find((spec) => spec.split(':')[0] === name) ?? name, named);
  const stepLine = (step: Step, index: number): VNode => {
    const { description, options = {} } = POLICIES.find(({ name }) => name === step.name) ?? {};
    const shown = Object.entries(options).filter(
      ([key, option], nth) =>
        showsAll || nth < SHOWN_OPTIONS || (step.values[key] ?? option.default) !== option.default,
    );
    return (
      <div class="line" key={index} role="group" aria-label={`Step ${index + 1}`}>
        <Select
          label={index === 0 ? 'Policy' : 'then'}
          hint={description}
          value={step.name}
          options={policies}
          onChange={(name) => setSteps(steps.toSpliced(index, 1, ...suited(name)))}
        />
        {shown.map(([key, option]) => (
          <OptionField
            key={`${step.name} ${key}`}
            name={key}
            option={option}
            value={step.values[key] ?? option.default}
            onChange={(value) => setSteps(steps.with(index, { ...step, values: { ...step.values, [key]: value } }))}
          />
        ))}
        {steps.length > 1 && (
          <LinkButton label={`Remove step ${index + 1}`} onClick={() => setSteps(steps.toSpliced(index, 1))}>
            remove
          </LinkButton>
        )}
        {index === steps.length - 1 && (
          <LinkButton onClick={() => setShowsAll(!showsAll)}>{showsAll ? 'fewer options' : 'more options'}</LinkButton>
        )}
      </div>
    );
  };
  return (
    <section class="scenario" aria-label="Scenario">
      {steps.map(stepLine)}
      {showsAll && (
        <div class="line">
          <TextField
            isWide
            label="Spec"
            hint="As the command line and the library take it"
            value={formatPolicy(steps)}
            onChange={setSpec}
          />
          <LinkButton onClick={() => setSteps([...steps, ...suited('token-window')])}>add a step</LinkButton>
          <LinkButton onClick={() => act('copy', usageOf(formatPolicy(steps)))}>copy as code</LinkButton>
        </div>
      )}
      {specError && <Notice kind="error">{specError}</Notice>}
      <div class="line">
        <Select
          label="Model"
          value={choices.model ?? ''}
          options={[['', choices.model || !overview ? 'as written' : `${overview.modelName} (as written)`], ...MODELS]}
          onChange={(model) => onChange({ ...choices, model: model || undefined })}
        />
        <Select
          label="Caching"
          hint="Where the breakpoints go"
          value={choices.caching}
          options={CACHINGS}
          onChange={(caching) => onChange({ ...choices, caching })}
        />
        <Select
          label="TTL"
          hint="How long an entry lives without a read"
          value={choices.ttl ?? ''}
          options={TTLS}
          onChange={(ttl) => onChange({ ...choices, ttl: ttl || undefined })}
        />
      </div>
    </section>
  );
}

function OptionField({
  name,
  option,
  value,
  onChange,
}: {
  name: string;
  option: PolicyOption;
  value: string | number;
  onChange: (value: string | number) => void;
}): VNode {
  const shared = { label: name, hint: option.description };
  if (option.kind === 'count')
    return (
      <NumberField {...shared} value={Number(value)} onChange={(count) => count !== undefined && onChange(count)} />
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

function usageOf(spec: string): string {
  const send = 'const reply = await client.beta.messages.create({ ...body, betas });\n';
  if (!/summarize-middle|state-block/.test(spec)) {
    return `import { applyPolicy } from 'prefix-lens';\n\nconst { body, betas } = applyPolicy(request, ${JSON.stringify(spec)});\n${send}`;
  }
  return `import { createTrimmer } from 'prefix-lens';

const trim = createTrimmer(${JSON.stringify(spec)}, async ({ model, prompt, maxTokens }) => {
  const { content } = await client.messages.create({ model, max_tokens: maxTokens, messages: [{ role: 'user', content: prompt }] });
  return content.map((block) => (block.type === 'text' ? block.text : '')).join('');
});
const { body, betas } = await trim(request);
${send}`;
}
