import type { Sketch } from './sketch';

/** How a call was reached, whichever branches were taken. A route's name starts with its number. */
function waysOf({ span, routes }: Sketch): string[] {
  return routes.map((route) => `${span.start}${route.slice(route.indexOf(' '))}`);
}

/** A call that names its model by default is judged by that model, also where a setting or a caller may give another. */
export function withDefaultModels(sketches: readonly Sketch[]): Sketch[] {
  const modelByWay = new Map<string, string>();
  for (const sketch of sketches)
    if (sketch.model !== null) for (const way of waysOf(sketch)) modelByWay.set(way, sketch.model);
  return sketches.map((sketch) => {
    if (sketch.model !== null) return sketch;
    const [model = null, ...others] = new Set(waysOf(sketch).map((way) => modelByWay.get(way)));
    return others.length === 0 ? { ...sketch, model } : sketch;
  });
}
