import { asArray, asObject, asString, type JsonObject, nameIn } from '../../../transcript';
import { isRejection } from '../../containers/exchange';
import { unquoted } from '../../json/embedded-json';
import { NOWHERE } from '../../json/items';

/** The server's words in a line such as `API Error: 400 {…}`. Undefined for a failure that says nothing about the request. */
export function rejectionTextOf(line: JsonObject): string | undefined {
  const shown = nameIn(asObject(asArray(asObject(line.message).content)[0]).text);
  const [, status, said] = /^API Error: (\d{3}) (.+)/s.exec(shown) ?? [];
  if (!isRejection(Number(status))) return undefined;
  const body = asObject(unquoted({ value: said, source: NOWHERE }).value);
  return asString(asObject(body.error).message) ?? said;
}
