import type { VNode } from 'preact';
import { excerptOf, withoutTemplates } from '../src/core';
import { LinkButton } from './controls';

/** A policy in plain words, over the spec that the command line and the library take. */
export function PolicyName({ name, spec, onClick }: { name: string; spec: string; onClick: () => void }): VNode {
  // A spec that names a template is no use to read or to type.
  const isTelling = spec !== name && withoutTemplates(spec) === spec;
  return (
    <span class="policy">
      <LinkButton onClick={onClick}>{name}</LinkButton>
      {isTelling && (
        <code class="spec" title={spec}>
          {excerptOf(spec, 90)}
        </code>
      )}
    </span>
  );
}
