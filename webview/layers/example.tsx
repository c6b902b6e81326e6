import { Fragment, type VNode } from 'preact';
import { formatUsd } from '../../src/core';
import type { ExampleSide, LayersExample, LayersPicture, Stack } from '../../src/service/preview/layers/views';
import { BandLabel, BreakpointLine } from './picture';

/** One real request in the picture's bands, with all its text. */
export function Example({ example, picture }: { example: LayersExample; picture: LayersPicture }): VNode {
  const { sent, advised } = example;
  return (
    <div class={`layers-picture is-example ${advised ? 'has-two' : ''}`}>
      <Side title="This request as sent" side={sent} usual={picture.sent} />
      {advised && <Side title="This request as it could be sent" side={advised} usual={picture.advised} />}
    </div>
  );
}

/** How often a band changes is known only from all the requests, which `usual` sums up. */
function Side({ title, side: { stack, texts }, usual }: { title: string; side: ExampleSide; usual?: Stack }): VNode {
  return (
    <section class="side" aria-label={title}>
      <div class="line">
        <h3 class="grow">{title}</h3>
        {stack.costUsd !== null && <strong>{formatUsd(stack.costUsd)}</strong>}
      </div>
      <ol>
        {stack.bands.map((band) => {
          const { rhythm } = usual?.bands.find(({ key }) => key === band.key) ?? band;
          return (
            <Fragment key={band.key}>
              <li class={`band ${rhythm}`}>
                <BandLabel band={{ ...band, rhythm }} />
                <pre tabIndex={0}>{texts[band.key]}</pre>
              </li>
              {band.breakpoints.map((use, at) => (
                <BreakpointLine key={at} use={use} isOfOne />
              ))}
            </Fragment>
          );
        })}
      </ol>
    </section>
  );
}
