import { providerOf } from '../../core/providers/registry';
import type { Request } from '../../core/transcript';
import type { Watch } from '../watch';
import type { Selection } from './questions';
import type { Preview } from './preview';

/** A request as the policy leaves it, as JSON text, with what to hold it against: its original, or another request. */
export async function bodiesOf(
  preview: Preview,
  { againstIndex, ...selection }: Selection & { againstIndex?: number },
  watch: Watch,
): Promise<{ index: number; original: string; rendered: string }> {
  const { index, original, layout } = await preview.render(selection, watch);
  const { catalogue } = preview.traffic.engine;
  const jsonOf = (request: Request): string =>
    `${JSON.stringify(providerOf(catalogue.resolve(request.model, request.profile)).render(request), null, 2)}\n`;
  const other =
    againstIndex === undefined ? original : (await preview.render({ ...selection, index: againstIndex }, watch)).layout;
  return { index, original: jsonOf(other.request), rendered: jsonOf(layout.request) };
}
