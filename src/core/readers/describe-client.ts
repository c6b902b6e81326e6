import type { Client, ClientControls } from '../transcript';

const KEEP_TOOLS = 'Connect MCP servers and plugins before you start, and leave them as they are until you finish.';

/** What the user of any agent can do. */
const USUAL_REMEDIES = {
  'ttl-expired': 'Compact the conversation before a long pause, or start a new one after it.',
  'model-changed': 'Choose the model at the start of a conversation: each has a cache of its own.',
  'tools-changed': KEEP_TOOLS,
  'tool-order-changed': KEEP_TOOLS,
  'system-changed': "Change the agent's instructions and settings between conversations, not during one.",
  'thinking-changed': 'Turn thinking on or off at the start of a conversation, not during it.',
  'effort-changed': 'Choose the effort at the start of a conversation, not during it.',
  'parameter-changed': "Change the agent's settings between conversations, not during one.",
  'not-cached': "Turn prompt caching on in the agent's settings, and check that your provider or gateway supports it.",
};

const USUAL_CONTROLS: ClientControls = { compact: 'compact it', startAfresh: 'start a new one' };

type Particulars = Partial<Omit<Client, 'name' | 'controls'>> & { readonly controls?: Partial<ClientControls> };

/** A client, from what sets it apart. Its own controls and remedies replace the usual ones, one by one. */
export function describeClient(name: string, { controls, remedies, ...signs }: Particulars = {}): Client {
  return { name, controls: { ...USUAL_CONTROLS, ...controls }, remedies: { ...USUAL_REMEDIES, ...remedies }, ...signs };
}
