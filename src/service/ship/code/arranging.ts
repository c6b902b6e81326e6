// The generated form of `policies/layers/arrange.ts` and `late-text.ts`.
import { PIECE_STARTS } from '../../../core/policies/layers/arrange';
import type { Arrangement } from '../../../core/policies/layers/plan';
import { BLOCKS_OF } from './apis';
import { BLANK, comment, type Language, type Lines, lines } from './lines';
import type { Prompt } from './prompt';

const ADD_LAYER = lines(
  String.raw`/** Adds a layer as a block, and returns its last block. An empty section is left out. */
function addLayer(blocks: Json[], type: string, sections: string[]): Json | undefined {
  const text = sections.filter(Boolean).join('\n\n');
  if (!text) return undefined;
  blocks.push({ type, text: blocks.length > 0 ? '\n\n' + text : text });
  return blocks.at(-1);
}`,
  String.raw`def _add_layer(blocks, kind, sections):
    """Adds a layer as a block, and returns its last block. An empty section is left out."""
    text = "\n\n".join(filter(None, sections))
    if not text:
        return None
    blocks.append({"type": kind, "text": "\n\n" + text if blocks else text})
    return blocks[-1]`,
);

const ADD_PIECES = lines(
  String.raw`/** Adds a layer, and returns its last block. Texts are joined and then cut at "cut"; any other block stays whole. */
function addBlocks(blocks: Json[], type: string, sections: (string | Json[])[], cut?: RegExp): Json | undefined {
  const start = blocks.length;
  for (const block of sections.flatMap((section) => blocksOf(section, type))) {
    const last = blocks.at(-1);
    if (block.type !== type) blocks.push({ ...block });
    else if (last?.type === type && blocks.length > start) last.text += '\n\n' + block.text;
    else blocks.push({ type, text: last?.type === type ? '\n\n' + block.text : block.text });
  }
  for (const block of blocks.splice(start))
    blocks.push(...(cut && block.type === type ? block.text.split(cut).map((text: string) => ({ type, text })) : [block]));
  return blocks.slice(start).at(-1);
}`,
  String.raw`def _add_blocks(blocks, kind, sections, cut=None):
    """Adds a layer, and returns its last block. Texts are joined and then cut; any other block stays whole."""
    layer = []
    for block in (block for section in sections for block in _blocks(section, kind)):
        follows_text = bool(blocks or layer) and (layer or blocks)[-1]["type"] == kind
        if block["type"] != kind:
            layer.append(dict(block))
        elif follows_text and layer:
            layer[-1]["text"] += "\n\n" + block["text"]
        else:
            layer.append({"type": kind, "text": "\n\n" + block["text"] if follows_text else block["text"]})
    for block in layer:
        is_cut = cut and block["type"] == kind
        blocks += [{"type": kind, "text": text} for text in re.split(cut, block["text"])] if is_cut else [block]
    return blocks[-1] if layer else None`,
  BLOCKS_OF,
);

/** The late sections that this model lets follow the conversation. The others end the system prompt. */
export function lateSectionsOf({ late, speaker }: Arrangement, { takesSystemMessage, sections }: Prompt): number[] {
  return late.filter((section) => takesSystemMessage || speaker === 'user' || sections[section]?.isStamp);
}

/** Fills `system`, adds to `messages`, and defines `layerN` for the layers in `marked` and `late` for late text. */
export function arrangingLines(arrangement: Arrangement, marked: readonly string[], prompt: Prompt): Lines[] {
  const { layers, late, pieces } = arrangement;
  const { sections, spelling, hasBlocks } = prompt;
  const type = spelling.textType;
  const added = (list: string, own: readonly number[], variable = ''): Lines => {
    const cut = pieces && own.includes(pieces.section) ? PIECE_STARTS[pieces.at].source : undefined;
    const isPlain = cut === undefined && !hasBlocks;
    return lines(
      `${variable && `const ${variable} = `}${isPlain ? 'addLayer' : 'addBlocks'}(${list}, '${type}', ${listOf(own, prompt, 'typescript')}${cut ? `, /${cut}/` : ''});`,
      `${variable && `${variable} = `}${isPlain ? '_add_layer' : '_add_blocks'}(${list}, "${type}", ${listOf(own, prompt, 'python')}${cut ? `, r"${cut}"` : ''})`,
      isPlain ? ADD_LAYER : ADD_PIECES,
    );
  };
  const layersAt = (place: string, list: string): Lines[] =>
    layers.flatMap((own, at) =>
      sections[own[0] ?? 0]?.place === place
        ? added(list, own, marked.includes(`${at + 1}`) ? `layer${at + 1}` : '')
        : [],
    );
  const opening = layersAt('message', 'opening');
  const goesLate = lateSectionsOf(arrangement, prompt);
  const stays = late.filter((section) => !goesLate.includes(section));
  return [
    comment('The steadiest text comes first, so that a change spoils only what follows it.'),
    ...layersAt('system', 'system'),
    ...(opening.length > 0
      ? [
          lines('const opening: Json[] = [];', 'opening = []'),
          ...opening,
          lines(
            `messages.unshift({ role: 'user', content: opening });`,
            `messages.insert(0, {"role": "user", "content": opening})`,
          ),
        ]
      : []),
    ...(goesLate.length > 0
      ? [
          BLANK,
          ...lateLines(
            arrangement,
            prompt,
            added('system', late),
            stays.length > 0 ? added('system', stays) : undefined,
          ),
        ]
      : stays.length > 0
        ? [added('system', stays)]
        : []),
  ];
}

function listOf(own: readonly number[], { sections }: Prompt, language: Language): string {
  const keys = own.map((section) => sections[section]?.key[language]);
  return `[${keys.map((key) => (language === 'python' ? `sections["${key}"]` : `sections.${key}`)).join(', ')}]`;
}

function lateLines(arrangement: Arrangement, prompt: Prompt, addAll: Lines, addStaying: Lines | undefined): Lines[] {
  const { spelling, takesSystemMessage, systemRole } = prompt;
  const [{ textType, isPrompt, isReply }, own] = [spelling, lateSectionsOf(arrangement, prompt)];
  const send = takesSystemMessage
    ? lines(
        `messages.splice(anchor + 1, 0, { role: '${systemRole}', content: [late] });`,
        `messages.insert(anchor + 1, {"role": "${systemRole}", "content": [late]})`,
      )
    : lines(
        'messages[anchor]!.content = [...blocksOf(messages[anchor]!.content), late];',
        'messages[anchor]["content"] = [*_blocks(messages[anchor]["content"]), late]',
        BLOCKS_OF,
      );
  return [
    comment(
      `What changes most follows the ${arrangement.after === 'turn' ? "user's latest words" : 'conversation'}. Keep it out of the history that you store.`,
    ),
    lines(
      String.raw`const late = { type: '${textType}', text: ${listOf(own, prompt, 'typescript')}.filter(Boolean).join('\n\n') };`,
      String.raw`late = {"type": "${textType}", "text": "\n\n".join(filter(None, ${listOf(own, prompt, 'python')}))}`,
    ),
    arrangement.after === 'turn'
      ? lines(
          `const anchor = messages.map((message) => ${isPrompt.typescript}).lastIndexOf(true);`,
          `anchor = max((at for at, message in enumerate(messages) if ${isPrompt.python}), default=-1)`,
          ...isPrompt.helpers,
        )
      : lines(
          `const anchor = messages.slice(-1).some((message) => ${isReply.typescript}) ? -1 : messages.length - 1;`,
          `anchor = -1 if any(${isReply.python} for message in messages[-1:]) else len(messages) - 1`,
        ),
    lines(
      `if (anchor < 0) ${addAll.typescript}\nelse if (late.text) ${send.typescript}`,
      `if anchor < 0:\n    ${addAll.python}\nelif late["text"]:\n    ${send.python}`,
      ...addAll.helpers,
      ...send.helpers,
    ),
    ...(addStaying
      ? [
          lines(
            `if (anchor >= 0) ${addStaying.typescript}`,
            `if anchor >= 0:\n    ${addStaying.python}`,
            ...addStaying.helpers,
          ),
        ]
      : []),
  ];
}
