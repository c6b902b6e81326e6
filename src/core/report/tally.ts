import type { Engine } from '../engine';
import { ClaudeCodeSkim } from '../readers/logs/claude-code/skim';
import type { Call, Transcript } from '../transcript';
import type { Work } from '../work';
import { GrowingAnalysis } from '../stepper/analyze';
import { BodyStream } from './body-stream';
import { Ledger } from './ledger';
import type { Period } from './period';
import { SkimmedLogs } from './skimmed-logs';
import { summarise, type TrafficReport } from './summary';

interface Streams {
  readonly bodies: BodyStream;
  readonly skims: SkimmedLogs;
}

/** Adds up any number of logs through the stepper, keeping figures and little text. Each file brings its own engine. */
export class Tally {
  private readonly ledger = new Ledger();
  private readonly streams = new Map<Engine, Streams>();

  /** `characters` is the size of the text that it was read from. */
  addCall(file: string, call: Call, indexInFile: number, characters: number, engine: Engine): void {
    this.streamsOf(engine).bodies.add(call, file, indexInFile, characters);
  }

  addSkim(skim: ClaudeCodeSkim, engine: Engine): void {
    for (const uuid of skim.compactionUuids) this.ledger.unbilledCompactions.add(uuid);
    this.streamsOf(engine).skims.add(skim);
  }

  *addTranscript(file: string, transcript: Transcript, characters: number, engine: Engine): Work<void> {
    const { calls } = transcript;
    if (calls.every(isShareable)) {
      calls.forEach((call, index) => this.addCall(file, call, index, characters / calls.length, engine));
    } else this.ledger.bookAnalysis(file, yield* new GrowingAnalysis(engine).update(transcript));
  }

  *close(period: Period = {}): Work<TrafficReport> {
    // Whole requests first: of two copies of a call, they explain more.
    for (const { bodies } of this.streams.values()) yield* bodies.close();
    for (const { skims } of this.streams.values()) yield* skims.close();
    return summarise(this.ledger, period);
  }

  private streamsOf(engine: Engine): Streams {
    const { ledger } = this;
    const streams = this.streams.get(engine) ?? {
      bodies: new BodyStream(engine, ledger),
      skims: new SkimmedLogs(engine, ledger),
    };
    this.streams.set(engine, streams);
    return streams;
  }
}

/** A call that its file puts in no conversation may continue one in any file. */
export function isShareable({ thread }: Call): boolean {
  return thread === undefined;
}
