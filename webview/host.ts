import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { HostApi, Status, WebviewApi } from '../src/protocol';
import { type ParamsOf, type ResultOf, Rpc } from '../src/rpc';
import { messageOf } from '../src/service/errors';

const editor = acquireVsCodeApi<Record<string, unknown>>();
let onStatus: (status: Status) => void = () => undefined;
let onFailure: (message: string) => void = () => undefined;

const rpc = new Rpc<HostApi, WebviewApi>((envelope) => editor.postMessage(envelope), {
  update: (status) => onStatus(status),
});
window.addEventListener('message', ({ data }) => rpc.receive(data));

/** The page speaks first, so that no early message is lost. */
export function useStatus(reportFailure: (message: string) => void): Status | undefined {
  const [status, setStatus] = useState<Status>();
  useEffect(() => {
    [onStatus, onFailure] = [setStatus, reportFailure];
    void rpc.call('ready', null).then((first) => {
      editor.setState({ ...editor.getState(), uri: first.uri, kind: first.kind });
      setStatus((later) => later ?? first);
    });
  }, []);
  return status;
}

/** Asks the editor to do something. A failure is shown at the top of the page. */
export function act<Name extends keyof HostApi>(
  method: Name,
  params: ParamsOf<HostApi[Name]>,
): Promise<ResultOf<HostApi[Name]> | undefined> {
  return rpc.call(method, params).catch((error: unknown) => {
    onFailure(messageOf(error));
    return undefined;
  });
}

/** State that survives a reload of the window. */
export function useSaved<Value>(key: string, initial: Value): [Value, (value: Value) => void] {
  const [value, setValue] = useState<Value>(() => (editor.getState()?.[key] as Value | undefined) ?? initial);
  const save = (next: Value): void => {
    editor.setState({ ...editor.getState(), [key]: next });
    setValue(next);
  };
  return [value, save];
}

/** The version of the file. Every query waits while it is 0, and is asked again when it changes. */
export const Version = createContext(0);

/** False inside a tab that is not the current one. Its queries run to their end, and then wait until it is shown. */
export const IsShown = createContext(true);

export interface Query<Value> {
  /** The latest answer, which stays while the next is on its way. */
  readonly value?: Value;
  readonly error?: string;
  readonly isBusy: boolean;
  readonly progress?: number;
}

/**
 * Asks nothing while `params` is undefined. An answer to an earlier question never replaces a later one.
 * A long job gives the `version` of the file that it was started on, so that a log that grows does not restart it.
 */
export function useQuery<Name extends keyof HostApi>(
  method: Name,
  params: ParamsOf<HostApi[Name]> | undefined,
  version?: number,
): Query<ResultOf<HostApi[Name]>> {
  const latestVersion = useContext(Version);
  const question = useRef('');
  if (useContext(IsShown) && (version ?? latestVersion) > 0)
    question.current = JSON.stringify({ params, version: version ?? latestVersion });
  const key = question.current;
  const [state, setState] = useState<Omit<Query<ResultOf<HostApi[Name]>>, 'isBusy'> & { key?: string }>({});
  useEffect(() => {
    if (params === undefined || key === '') return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const update: typeof setState = (next) => {
      if (!signal.aborted) setState(next);
    };
    rpc.call(method, params, { signal, onProgress: (progress) => update((before) => ({ ...before, progress })) }).then(
      (value) => update({ value, key }),
      (error: unknown) => update(({ value }) => ({ value, error: messageOf(error), key })),
    );
    return () => controller.abort();
  }, [key]);
  return {
    ...state,
    error: state.key === key ? state.error : undefined,
    isBusy: params !== undefined && state.key !== key,
  };
}

const QUICK_MS = 2000;

/** A query that may take long. If it did, a change of the file does not start it again, but marks its answer stale. */
export function useSlowQuery<Name extends keyof HostApi>(
  method: Name,
  params: ParamsOf<HostApi[Name]> | undefined,
): Query<ResultOf<HostApi[Name]>> & { readonly isStale: boolean; readonly refresh: () => void } {
  const version = useContext(Version);
  const paramsKey = JSON.stringify(params);
  const start = (): { paramsKey: string; version: number; startMs: number; wasQuick?: boolean } => ({
    paramsKey,
    version,
    startMs: Date.now(),
  });
  const run = useRef(start());
  const followsFile = run.current.wasQuick || run.current.version === 0;
  if (run.current.paramsKey !== paramsKey || (followsFile && run.current.version !== version)) run.current = start();
  const query = useQuery(method, params, run.current.version);
  const [, redraw] = useState(0);
  useEffect(() => {
    if (query.isBusy) return;
    run.current.wasQuick = Date.now() - run.current.startMs < QUICK_MS;
    redraw(Date.now());
  }, [query.isBusy]);
  const refresh = (): void => {
    run.current = start();
    redraw(Date.now());
  };
  return { ...query, isStale: !query.isBusy && !run.current.wasQuick && run.current.version !== version, refresh };
}
