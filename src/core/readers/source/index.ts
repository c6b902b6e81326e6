// The entry of dist/syntax.js, which holds the parsers. Load it with `await import()`, and only for a file that needs it.
import { withDefaultModels } from './default-model';
import { Evaluator, type Surroundings } from './evaluate/evaluator';
import { Exploration, OutOfWork, Route } from './evaluate/route';
import { type Import, importsIn, isBlank, type Sketch, type Sketches } from './sketch';
import { Sketcher } from './sketcher';
import { ParsedFile } from './syntax/parsed-file';

export { ParsedFile };

/** If the work runs out before this many routes are done, too little has been seen to be certain of anything. */
const LEAST_ROUTES = 4;
const MOST_ROUTES = 16;
/** The search ends when this many routes in a row have taken no new branch. */
const MOST_IDLE_ROUTES = 3;
const MOST_SKETCHES = 200;

/** The requests that a file builds. `resolve` gives an imported module, if it has been read. */
export function sketchRequests(file: ParsedFile, resolve: Surroundings['resolve']): Sketches {
  const exploration = new Exploration();
  const sketches = new Map<string, Sketch>();
  const wanted = new Map<string, Import>();
  const seenCounts = new Map<string, number>();

  const onSend: Surroundings['onSend'] = (send, callers, evaluator) => {
    if (send.span.file !== file.name) return;
    const sketcher = new Sketcher(evaluator);
    const made = sketcher.sketch(send);
    const origins = made.blocks.flatMap(({ pieces }) => pieces.filter(isBlank).flatMap(({ origin }) => origin ?? []));
    for (const origin of [...origins, ...sketcher.origins, ...exploration.wanted.splice(0)].flatMap(importsIn))
      wanted.set(`${origin.file} ${origin.specifier}`, origin);
    const signature = signatureOf(made);
    const sketch = sketches.get(signature) ?? made;
    const route = `${evaluator.route.number} ${callers}`;
    seenCounts.set(route, (seenCounts.get(route) ?? 0) + 1);
    sketch.routes.push(`${route} ${seenCounts.get(route)}`);
    sketches.set(signature, sketch);
    if (sketches.size > MOST_SKETCHES) throw new OutOfWork();
  };

  let number = 0;
  let isComplete = true;
  try {
    for (let idleCount = 0; number < MOST_ROUTES && idleCount < MOST_IDLE_ROUTES; number++) {
      const takenCount = exploration.taken.size;
      new Evaluator(file, { resolve, onSend }, new Route(number, exploration), exploration).explore();
      if (exploration.taken.size === 0) break;
      idleCount = exploration.taken.size === takenCount ? idleCount + 1 : 0;
    }
  } catch (error) {
    // The stack overflows with a RangeError on code that is nested thousands deep, or on a value that holds itself.
    if (!(error instanceof OutOfWork || error instanceof RangeError)) throw error;
    isComplete = number >= LEAST_ROUTES;
  }
  return {
    sketches: withDefaultModels([...sketches.values()]),
    wanted: [...wanted.values()],
    searchesText: exploration.searchesText,
    isComplete,
  };
}

/** Equal for sketches that are made of the same places in the source. */
function signatureOf({ span, model, automatic, managesMarkers, blocks }: Sketch): string {
  const parts = blocks.map(({ section, pieces, marker }) => [
    section,
    marker?.span.start,
    marker?.ttl,
    pieces.map((piece) => `${piece.span.start} ${isBlank(piece) ? piece.cause?.kind : piece.text.length}`),
  ]);
  return JSON.stringify([span.start, model, automatic?.ttl, managesMarkers, parts]);
}
