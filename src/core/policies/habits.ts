import { definePolicy, type PolicyDefinition, withNote } from './policy';

export function habitNoteOf(name: string): string {
  return `${name} changes no request: it is priced by leaving out the misses that it prevents.`;
}

/** A habit that changes no request. A replay leaves out the misses that it would have prevented. */
function defineHabit(name: string, title: string, description: string): PolicyDefinition {
  return definePolicy({
    name,
    kind: 'habit',
    title,
    description,
    options: {},
    create() {
      const note = habitNoteOf(name);
      return (draft) => withNote(draft, note);
    },
  });
}

export const sendAhead = defineHabit(
  'send-ahead',
  'Send one call ahead',
  'Of calls that start together on a cold cache, sends one first, and the others once its reply has begun.',
);

export const keepTools = defineHabit(
  'keep-tools',
  'Leave the tools alone',
  'Adds or removes no MCP server or tool in the middle of a conversation.',
);

export const keepModel = defineHabit(
  'keep-model',
  'Leave the model alone',
  'Changes the model only between conversations, since each model has a cache of its own.',
);
