import { renderBody, type Request } from '../../core/transcript';
import type { Watch } from '../watch';
import type { Selection } from './questions';
import { Session } from './session';

/** A request as it was and as the policy leaves it, as JSON text. */
export async function bodiesOf(
  session: Session,
  selection: Selection,
  watch: Watch,
): Promise<{ index: number; original: string; rendered: string }> {
  const { index, original, layout } = await session.render(selection, watch);
  const jsonOf = (request: Request): string => `${JSON.stringify(renderBody(request), null, 2)}\n`;
  return { index, original: jsonOf(original.request), rendered: jsonOf(layout.request) };
}
