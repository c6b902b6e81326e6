import { type Call, hasBody, withAutomaticCaching } from '../transcript';
import type { Catalogue } from './catalogue';
import { providerOf } from './registry';

/** Spells out the caching that a vendor does unasked as automatic caching, which policies know how to retime or replace. */
export function withStatedDefaults(call: Call, catalogue: Catalogue): Call {
  const { request } = call;
  const { implicitTtlOf } = providerOf(catalogue.resolve(request.model, request.profile));
  if (!implicitTtlOf || request.statesDefaults || !hasBody(call)) return call;
  const ttl = implicitTtlOf(request);
  return { ...call, request: { ...(ttl ? withAutomaticCaching(request, ttl) : request), statesDefaults: true } };
}
