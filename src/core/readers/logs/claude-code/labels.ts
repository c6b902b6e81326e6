import {
  asObject,
  asString,
  type JsonObject,
  type Labels,
  MAIN_THREAD,
  partsOf,
  titleOfText,
} from '../../../transcript';
import { excerptOf } from '../../../wording';
import { MODEL_CALLS_AGENT } from './model-calls';

/** Gathers what a Claude Code log calls itself. The reader of whole logs and the one that only skims both use it. */
export class LogLabels {
  private folder: string | undefined;
  private givenTitle: string | undefined;
  private writtenTitle: string | undefined;
  private command: string | undefined;
  private readonly summaries: { readonly leafUuid: string; readonly text: string | undefined }[] = [];
  /** Threads that have had a reply. Nothing that comes later names them. */
  private readonly named = new Set<string>();
  /** The first thing that each thread was asked. */
  readonly promptByThread = new Map<string, string>();

  /** Takes the lines that are no part of the tree, too. */
  addRecord(line: JsonObject): void {
    this.folder ??= asString(line.cwd);
    if (line.type === 'custom-title') this.givenTitle = asString(line.customTitle);
    else if (line.type === 'ai-title') this.writtenTitle = asString(line.aiTitle);
    else if (line.type === 'summary')
      this.summaries.push({ leafUuid: asString(line.leafUuid) ?? '', text: asString(line.summary) });
  }

  addLine(line: JsonObject, thread: string): void {
    if (this.named.has(thread)) return;
    if (line.agentId === MODEL_CALLS_AGENT)
      this.promptByThread.set(thread, "Claude Code's own calls, such as to compact");
    if (line.type === 'assistant') this.named.add(thread);
    if (line.type !== 'user' || line.isMeta === true || this.promptByThread.has(thread)) return;
    for (const part of partsOf(asObject(line.message))) {
      const text = asString(part.text) ?? '';
      const title = titleOfText(text);
      if (title) {
        this.promptByThread.set(thread, title);
        return;
      }
      const command = /<command-name>([^<]+)<\/command-name>(?:[^]*<command-args>([^<]*))?/.exec(text.slice(0, 2000));
      // Commands such as /clear and /model come before the one that sets the task.
      if (command) this.command = command.slice(1).join(' ');
    }
  }

  /** A log may also hold the summaries of other conversations, so one counts only if `holds` its last line. */
  labels(holds: (uuid: string) => boolean): Labels {
    const summary = this.summaries.findLast(({ leafUuid }) => holds(leafUuid))?.text;
    const [firstPrompt] = this.promptByThread.values();
    const prompt =
      this.promptByThread.get(MAIN_THREAD) ?? this.command ?? (this.named.has(MAIN_THREAD) ? undefined : firstPrompt);
    const title = this.givenTitle || this.writtenTitle || summary || prompt;
    return { title: title && excerptOf(title), folder: this.folder };
  }
}
