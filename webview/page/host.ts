// The build puts this in the place of ../host.ts, since a shared page has no editor to keep its state.
import { useState } from 'preact/hooks';

export function useSaved<Value>(_key: string, initial: Value): [Value, (value: Value) => void] {
  return useState(initial);
}
