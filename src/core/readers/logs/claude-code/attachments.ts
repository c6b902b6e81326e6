import { asArray, asObject, asString, type Attachment, type JsonObject, type Source } from '../../../transcript';

type Described = Omit<Attachment, 'source'>;

function linesOf(value: unknown): string {
  return (
    asString(value) ??
    asArray(value)
      .flatMap((line) => asString(line) ?? [])
      .join('\n')
  );
}

function reminder(subject: string, text: unknown): Described {
  return { kind: 'reminder', subject, text: linesOf(text) };
}

function taskText(task: unknown): string {
  const { id, status, subject } = asObject(task);
  return [id, status, subject].flatMap((field) => asString(field) ?? []).join(' ');
}

/** The kinds that reach the model. The others, such as a hook's exit status, are only shown to the user. */
function describe(attachment: JsonObject): Described | Described[] {
  const { content, addedLines } = attachment;
  switch (attachment.type) {
    case 'skill_listing':
      return { kind: 'skill', subject: 'The list of skills', text: linesOf(content) };
    case 'nested_memory':
      return { kind: 'instructions', subject: linesOf(attachment.path), text: linesOf(asObject(content).content) };
    case 'instructions':
      return asArray(attachment.files)
        .map(asObject)
        .map((file) => ({ kind: 'instructions', subject: linesOf(file.path), text: linesOf(file.content) }));
    case 'agent_listing_delta':
      return reminder('The list of subagents', addedLines);
    case 'deferred_tools_delta':
      return reminder('The list of tools to load', addedLines);
    case 'mcp_instructions_delta':
      return reminder('Instructions of MCP servers', attachment.addedBlocks);
    case 'task_reminder':
      return reminder('The list of tasks', asArray(content).map(taskText));
    case 'edited_text_file':
      return reminder('Files that changed on disk', attachment.snippet);
    case 'hook_additional_context':
      return reminder('Added by hooks', content);
    case 'queued_command':
      return reminder('Queued messages', attachment.prompt);
    default:
      return [];
  }
}

/** The texts of a line that were sent. */
export function readAttachments(line: JsonObject, source: Source): Attachment[] {
  return [describe(asObject(line.attachment))].flat().flatMap((each) => (each.text ? { ...each, source } : []));
}
