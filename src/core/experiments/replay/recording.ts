import type { Engine } from '../../engine';
import { type Analysis, analyze } from '../../traffic/analyze';
import { conversationsOf, type Request, seriesOf, startOrder, type Transcript } from '../../transcript';
import { type OutsideEvent, outsideEventOf } from './unlogged-events';
import { untrimmedRequests } from './untrimmed';

/** A transcript made ready for replay. Make it once and replay it under as many policies as you like. */
export interface Recording {
  readonly engine: Engine;
  /** Of the series of requests as it was sent. Every index in a replay refers to this list. */
  readonly analysis: Analysis;
  readonly recorded: readonly Request[];
  readonly untrimmed: readonly Request[];
  /** The indexes of the main conversation. */
  readonly main: readonly number[];
  readonly order: readonly number[];
  readonly outside: readonly (OutsideEvent | undefined)[];
  /** Set on a projection: the requests from this index on never happened. */
  readonly projectedFrom?: number;
}

export function prepareRecording(transcript: Transcript, engine: Engine): Recording {
  const analysis = analyze({ ...transcript, kind: 'log', requests: seriesOf(transcript) }, engine);
  const recorded = analysis.requests.map(({ layout }) => layout.request);
  const links = analysis.requests.map(({ link }) => link);
  return {
    engine,
    analysis,
    recorded,
    untrimmed: untrimmedRequests(recorded, links),
    main: conversationsOf(recorded, links)[0] ?? [],
    order: startOrder(recorded),
    outside: analysis.requests.map(outsideEventOf),
  };
}

/** The last request of the main conversation; -1 if there is none. */
export function lastMainIndex({ main }: Recording): number {
  return main.at(-1) ?? -1;
}
