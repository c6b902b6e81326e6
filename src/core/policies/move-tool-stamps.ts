import { bindsThinking } from '../providers/model';
import { keyOf } from '../templates/units';
import { isStamp, wordingOf } from '../templates/values';
import { asString, type Block, nameIn, reviseBlock } from '../transcript';
import { createLateSender, lateAnchorOf } from './layers/late-text';
import { definePolicy, text } from './policy';

/** The sentences of a tool's description that hold only a label and a clock, a date or an id, each with its key. */
export function stampsOfTool({ data }: Block): { key: string; stamp: string }[] {
  return (asString(data.description) ?? '')
    .split(/\n|(?<=\p{Ll}{2}[.!?]) +/u)
    .filter(isStamp)
    .map((stamp) => ({ key: keyOf(`${nameIn(data.name)} ${wordingOf(stamp)}`), stamp }));
}

export const moveToolStamps = definePolicy({
  name: 'move-tool-stamps',
  kind: 'repair',
  title: "Move the clock out of a tool's description",
  description: "Moves a clock or an id from a tool's description to the end of the conversation.",
  options: { stamps: text('The keys that recommend gave those sentences, with | between them') },
  create({ stamps }, { model }) {
    const [keys, sendLate] = [stamps.split('|'), createLateSender(model)];
    return (draft) => {
      const anchor = lateAnchorOf(draft.request.history, bindsThinking(model) ? 'turn' : 'call');
      const moved: string[] = [];
      const tools = draft.request.tools.map((tool) =>
        stampsOfTool(tool)
          .filter(({ key }) => keys.includes(key))
          .reduce((rest, { stamp }) => {
            moved.push(`${nameIn(tool.data.name)}: ${stamp}`);
            const description = String(rest.data.description).replace(stamp, '').trim();
            return reviseBlock(rest, { ...rest.data, description }, 'its clock or id was moved');
          }, tool),
      );
      if (!anchor || moved.length === 0) return draft;
      return { ...draft, request: sendLate({ ...draft.request, tools }, anchor, moved.join('\n')) };
    };
  },
});
