import type { VNode } from 'preact';
import { excerptOf } from '../src/core';
import { LinkButton } from './controls';

/** A policy in plain words, over the spec that the command line and the library take. */
export function PolicyName({ name, spec, onClick }: { name: string; spec: string; onClick: () => void }): VNode {
  return (
    <span class="policy">
      <LinkButton onClick={onClick}>{name}</LinkButton>
      {spec !== name && (
        <code class="spec" title={spec}>
          {excerptOf(spec, 90)}
        </code>
      )}
    </span>
  );
}
