// The real page on the real service, with the editor between them replaced.
import { act, cleanup, fireEvent, render, screen, waitFor } from '@testing-library/preact';
import { h } from 'preact';
import { afterEach, expect, vi } from 'vitest';
import { ACTION_PARAMS, QUERY_PARAMS } from '../../../src/protocol';
import { Rpc } from '../../../src/rpc';
import { queriesOf } from '../../../src/service/preview/queries';
import { previewOf } from '../support/preview';

// There is no canvas here.
vi.mock('uplot', () => ({
  default: class {
    setSize() {}
    destroy() {}
  },
}));

// The toolkit needs style sheets that happy-dom lacks. The journeys use the real one.
vi.mock('@vscode/webview-ui-toolkit', () => ({
  provideVSCodeDesignSystem: () => ({ register() {} }),
  vsCodeCheckbox() {},
  vsCodeButton: () =>
    customElements.define(
      'vscode-button',
      class extends HTMLElement {
        connectedCallback() {
          this.setAttribute('role', 'button');
        }
      },
    ),
}));

let saved;
let editor: Rpc<unknown, unknown>;
vi.stubGlobal('acquireVsCodeApi', () => ({
  postMessage: (envelope) => editor.receive(envelope),
  getState: () => saved,
  setState: (state) => (saved = JSON.parse(JSON.stringify(state))),
}));
const { App } = await import('../../../webview/app');
afterEach(cleanup);

export async function openPage(input, state = {}, actions = {}, kind = 'transcript', firstStatus = {}) {
  let session = input && previewOf(input);
  let status = { kind, uri: 'file:///log.jsonl', name: 'log.jsonl', version: 1, alerts: [], ...firstStatus };
  const calls: { method: string; params: unknown }[] = [];
  const schemas = { ...ACTION_PARAMS, ...QUERY_PARAMS };
  const handlers = Object.keys(schemas).map((method) => [
    method,
    (params, context) =>
      method === 'ready' ? status : { ...queriesOf(session), ...actions }[method]?.(params, context),
  ]);
  saved = state;
  editor = new Rpc(
    (envelope) => window.dispatchEvent(new MessageEvent('message', { data: JSON.parse(JSON.stringify(envelope)) })),
    Object.fromEntries(handlers),
    (method, params) => calls.push({ method, params: schemas[method].parse(params) }),
  );
  const show = async () => {
    render(h(App, null));
    await (session ? screen.findByRole('tablist', { name: 'Views' }) : screen.findByRole('group', { name: 'Period' }));
  };
  await show();
  return {
    /** The parameters of each call of a method so far. */
    asked: (method: string) => calls.filter((call) => call.method === method).map(({ params }) => params),
    async reload() {
      cleanup();
      await show();
    },
    async change(next) {
      session = previewOf(next);
      status = { ...status, version: status.version + 1 };
      await act(() => editor.call('update', status));
    },
  };
}

/** The folder report, which `report` answers. */
export const openFolder = (report) => openPage(undefined, {}, { report }, 'folder');

const PATIENCE = { timeout: 20_000 };

export const panel = () => screen.getByRole('tabpanel');
export const showTab = (name: string) => fireEvent.click(screen.getByRole('tab', { name }));
export const click = async (name: string | RegExp) =>
  fireEvent.click((await screen.findAllByRole('button', { name }, PATIENCE))[0]);
export const field = (label: string) => screen.getByLabelText<HTMLInputElement>(label);
export const sees = (text: string | RegExp, where = () => panel()) =>
  waitFor(() => expect(where().textContent).toMatch(text), PATIENCE);

export function choose(label: string, value: string) {
  field(label).value = value;
  fireEvent(field(label), new Event('change', { bubbles: true }));
}

export function type(label: string, value: string) {
  fireEvent.input(field(label), { target: { value } });
}

export function enter(label: string, value: string) {
  type(label, value);
  fireEvent.keyDown(field(label), { key: 'Enter' });
}
