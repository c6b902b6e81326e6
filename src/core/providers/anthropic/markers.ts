import { cacheControlOf } from '../../transcript';
import type { Markers } from '../provider';
import { LOOKBACK_POSITIONS, MOST_BREAKPOINTS } from './cache';

export const CLAUDE_MARKERS: Markers = {
  field: 'cache_control',
  valueFor: cacheControlOf,
  mostCount: MOST_BREAKPOINTS,
  lookbackPositions: LOOKBACK_POSITIONS,
  ttls: { '5m': '5m', '1h': '1h' },
  lifetimeNames: { '5m': 'five-minute', '1h': 'one-hour' },
  longLifetimeText: 'one-hour lifetime',
  lifetimeTexts: { '5m': '5 minutes, renewed by each read', '1h': '1 hour, renewed by each read' },
  limitText: `${MOST_BREAKPOINTS} allowed`,
  retimingTexts: {
    '1h': 'Pauses outlast the five-minute cache. Set "ttl": "1h" in every cache_control.',
    '5m': 'The one-hour cache costs more to write, and too few pauses here gain from it. Take "ttl": "1h" out of every cache_control.',
  },
  offText: 'Remove every cache_control.',
};
