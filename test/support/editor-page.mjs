// The editor as a person sees it. Readers return what is shown now: wrap them in `expect.poll` to wait for a change.
import path from 'node:path';

export const themes = {
  dark: { id: 'Dark Modern', label: 'Dark Modern', className: 'vs-dark' },
  light: { id: 'Light Modern', label: 'Light Modern', className: 'vs' },
  'high-contrast': { id: 'Default High Contrast', label: 'Dark High Contrast', className: 'hc-black' },
};

/** The editor draws spaces as no-break spaces. */
const plain = (text) => text.replaceAll('\u00a0', ' ').trim();
const labelsOf = (locator) => locator.evaluateAll((rows) => rows.map((row) => row.getAttribute('aria-label') ?? ''));

export class EditorPage {
  #profile;

  /** @param {import('playwright-core').Page} page */
  constructor(page, profile, close) {
    this.page = page;
    this.workspace = profile.workspace;
    this.home = profile.home;
    this.close = close;
    this.#profile = profile;
    page.setDefaultTimeout(30_000);
  }

  get #quickInput() {
    return this.page.locator('.quick-input-widget');
  }

  async waitUntilReady() {
    await this.page.getByRole('tree', { name: 'Files Explorer' }).waitFor({ timeout: 90_000 });
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.runCommand('Developer: Reload Window')]);
    await this.waitUntilReady();
  }

  /** Retries a step that the editor ignores while it is still starting or analysing. */
  async #retry(step) {
    const deadline = Date.now() + 30_000;
    for (;;) {
      try {
        return await step({ timeout: 3000 });
      } catch (error) {
        if (error.name !== 'TimeoutError' || Date.now() > deadline) throw error;
        await this.press('Escape');
      }
    }
  }

  async #quickOpen(query, soon) {
    await this.press('F1');
    await this.#quickInput.locator('input[type=text]').fill(query, soon);
  }

  #option(label) {
    return this.#quickInput.getByRole('option').filter({ hasText: label }).first();
  }

  /** Runs the first palette command whose title holds `title`. */
  async runCommand(title) {
    await this.#retry(async (soon) => {
      await this.#quickOpen(`>${title}`, soon);
      await this.#option(title).waitFor(soon);
    });
    await this.pick(title);
  }

  /** Chooses from an open quick pick. */
  async pick(label, clickOptions) {
    await this.#option(label).click(clickOptions);
    // Left there, the mouse would raise a tooltip over whatever was under the list.
    await this.page.mouse.move(0, 0);
  }

  /** Answers an open input box. */
  async answer(text) {
    await this.#quickInput.locator('input:not([type=checkbox])').fill(text);
    await this.press('Enter');
  }

  /** Opens a workspace file, or returns the focus to it. */
  async openFile(relativePath) {
    const name = path.basename(relativePath);
    await this.#retry(async (soon) => {
      await this.#quickOpen(path.join(this.workspace, relativePath), soon);
      await this.pick(name, soon);
    });
    await this.page
      .locator(`.editor-group-container.active .monaco-editor[data-uri$="/${encodeURIComponent(name)}"]`)
      .waitFor();
  }

  /** The titles of the open tabs. */
  tabs() {
    return this.page.locator('.tabs-container').getByRole('tab').locator('.label-name').allInnerTexts();
  }

  /** Closes every tab, and discards what is not saved. */
  async closeAll() {
    await this.runCommand('View: Close All Editor Groups');
    const discard = this.page.getByRole('button', { name: "Don't Save" });
    const tab = this.page.locator('.tabs-container').getByRole('tab').first();
    const deadline = Date.now() + 30_000;
    while (await tab.isVisible()) {
      if (Date.now() > deadline) throw new Error(`These tabs stayed open: ${(await this.tabs()).join(', ')}`);
      if (await discard.isVisible()) {
        await discard.click();
        await discard.waitFor({ state: 'hidden' });
      }
      await this.page.waitForTimeout(100);
    }
  }

  /** Clicks a row of a tree, and takes the mouse away before its tooltip can cover the next. */
  async clickRow(row) {
    await row.click();
    await this.page.mouse.move(0, 0);
  }

  /** Moves the cursor in the active text editor. Both numbers count from 1. */
  async goTo(line, column = 1) {
    await this.#retry(async (soon) => {
      await this.#quickOpen(`:${line}:${column}`, soon);
      await this.pick(new RegExp(`line ${line}\\b`, 'i'), soon);
    });
  }

  async type(text) {
    await this.page.keyboard.type(text);
  }

  async press(keys) {
    await this.page.keyboard.press(keys);
  }

  async undo() {
    await this.press('ControlOrMeta+z');
  }

  async save() {
    await this.press('ControlOrMeta+s');
  }

  /** The lines drawn in the active text editor, which are those in view. */
  async visibleText() {
    const lines = await this.page
      .locator('.editor-group-container.active .view-line')
      .evaluateAll((rows) => rows.sort((a, b) => a.offsetTop - b.offsetTop).map((row) => row.textContent));
    return plain(lines.join('\n'));
  }

  /** Rests the mouse on the first `text` in view, and returns what the hover says. */
  hover(text) {
    return this.#retry(async (soon) => {
      await this.page.mouse.move(0, 0);
      const hover = this.page.locator('.monaco-editor .monaco-hover:visible').filter({ hasNotText: /^Loading/ });
      await hover.waitFor({ ...soon, state: 'hidden' });
      // A long string is one element, far wider than the window: aim at its start.
      const word = this.page.locator('.view-lines .view-line').getByText(text).first();
      await word.hover({ ...soon, position: { x: 10, y: 8 } });
      return plain(await hover.innerText(soon));
    });
  }

  async codeLenses() {
    return (await this.page.locator('.codelens-decoration').allInnerTexts()).map(plain);
  }

  /** @param {'error' | 'warning' | 'info'} severity */
  squiggles(severity) {
    return this.page.locator(`.squiggly-${severity}`);
  }

  /** The rows in view in the Problems panel, as a screen reader gets them: severity, message, line and character. */
  async problems() {
    const panel = this.page.locator('.markers-panel');
    if (!(await panel.isVisible())) {
      await this.runCommand('Problems: Focus on Problems View');
      await panel.waitFor();
      await this.runCommand('View: Focus Active Editor Group');
    }
    return labelsOf(panel.getByRole('treeitem', { level: 2 }));
  }

  /** Applies the quick fix at the cursor whose title holds `title`. */
  async quickFix(title) {
    await this.#retry(async (soon) => {
      await this.press('ControlOrMeta+.');
      const fix = this.page.locator('.action-widget').getByRole('option').filter({ hasText: title }).first();
      await fix.waitFor(soon);
      // The menu ignores the mouse until it has moved.
      await fix.hover({ force: true });
      await fix.click(soon);
    });
  }

  async statusBarText() {
    return plain(await this.page.locator('.part.statusbar').innerText()).replace(/\s+/g, ' ');
  }

  /** The messages that are showing in the corner. */
  notifications() {
    return this.page.locator('.notifications-toasts .notification-list-item-message').allInnerTexts();
  }

  /** The document inside the visible webview. */
  webview() {
    return this.page.frameLocator('iframe.webview:visible').frameLocator('#active-frame');
  }

  /** Changes user settings. It reloads the window, as code-server does not watch the file. */
  async updateSettings(changes) {
    this.#profile.updateSettings(changes);
    await this.reload();
  }

  /** @param {keyof typeof themes} theme */
  async setTheme(theme) {
    await this.runCommand('Preferences: Color Theme');
    await this.#quickInput.getByPlaceholder(/Select Color Theme/).fill(themes[theme].label);
    await this.pick(themes[theme].label);
    await this.page.locator(`.monaco-workbench.${themes[theme].className}`).waitFor();
  }

  async screenshot(file) {
    await this.page.screenshot({ path: file });
  }
}
