import {
  asObject,
  type Block,
  isObject,
  type JsonObject,
  type JsonPath,
  nameIn,
  rangeOf,
  type Source,
  type Ttl,
  within,
} from '../../transcript';
import { excerptOf } from '../../wording';
import type { Fix } from '../finding';
import { fixOf, removeValues, replaceValue } from '../fixes/json-edits';
import { markerText } from '../fixes/markers';
import { eachRequest, type Place, type Report, type Rule } from '../rule';
import { blocksOf } from '../../providers/runs';

const SECONDS_BY_UNIT: Readonly<Record<string, number>> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 };
const SHORT_TTL_SECONDS = 300;

export const invalidMarker: Rule = {
  id: 'invalid-marker',
  title: 'Invalid marker',
  severity: 'error',
  ignoresWording: true,
  check: eachRequest('unproven', function* (request) {
    const { tools, system, params, source } = request.layout.request;
    const placed: [JsonPath, Block][] = [
      ...tools.map((block, index): [JsonPath, Block] => [['tools', index], block]),
      ...system.map((block, index): [JsonPath, Block] => [['system', index], block]),
    ];
    for (const { block, messageIndex, blockIndex } of blocksOf(request))
      if (block.marker || 'cache_control' in block.data)
        placed.push([['messages', messageIndex, 'content', blockIndex], block]);
    for (const [path, { marker, data, source: blockSource }] of placed) {
      if (marker?.cachePoint) yield* cachePointReports(marker.cachePoint, marker.source, { request, path });
      const markerSource = marker?.source ?? within(blockSource, 'cache_control');
      yield* reportsOn(marker?.data ?? data.cache_control, markerSource, { request, path });
    }
    yield* reportsOn(params.cache_control, within(source, 'cache_control'), { request, path: ['cache_control'] });
  }),
};

function* reportsOn(written: unknown, source: Source | undefined, place: Place): Iterable<Report> {
  const faults = written === undefined || written === null ? [] : faultsOf(written);
  if (faults.length === 0) return;
  const ttl = ttlCovering(asObject(written).ttl);
  // `false` asks for no caching, so writing a marker in its place would do the opposite.
  const fix = (): Fix | undefined =>
    written
      ? fixOf(`Write a valid ${ttl} marker`, false, replaceValue(source, markerText(ttl)))
      : fixOf('Remove it', false, removeValues([source]));
  const message = faults.join(' ');
  yield { ...place, range: () => source && rangeOf(source), group: message, message, fixes: () => [fix()] };
}

function cachePointReports(written: JsonObject, source: Source | undefined, place: Place): Report[] {
  const message = faultsOf(written, 'default').join(' ');
  return message ? [{ ...place, range: () => source && rangeOf(source), group: message, message }] : [];
}

function faultsOf(written: unknown, validType = 'ephemeral'): string[] {
  const shown = (value: unknown): string => excerptOf(JSON.stringify(value), 30);
  if (!isObject(written))
    return [`cache_control must be an object such as ${markerText('5m')}, not ${shown(written)}.`];
  const { type, ttl } = written;
  const faults: string[] = [];
  if (type !== validType)
    faults.push(`A marker's type must be "${validType}"${type === undefined ? '' : `, not ${shown(type)}`}.`);
  if (ttl !== undefined && ttl !== null && ttl !== '5m' && ttl !== '1h')
    faults.push(`A marker's lifetime must be "5m" or "1h", not ${shown(ttl)}.`);
  return faults;
}

/** The shorter of the two lifetimes that lasts as long as was asked for. A bare number is seconds. */
function ttlCovering(asked: unknown): Ttl {
  const [, amount, unit = ''] = /^\s*([\d.]+)\s*([smhd]?)/.exec(nameIn(asked).toLowerCase()) ?? [];
  return Number(amount) * (SECONDS_BY_UNIT[unit] ?? 1) > SHORT_TTL_SECONDS ? '1h' : '5m';
}
