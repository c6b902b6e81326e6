/** We read ahead of the application, so that a reply that it never reads still comes to its end. */
const READ_AHEAD = new ByteLengthQueuingStrategy({ highWaterMark: 64_000_000 });

/**
 * The same response, which shows each piece of its body to `onChunk`. With `clone()`, cancelling one copy of a stream
 * would wait for the other, and hold the application up. If this throws, the response is untouched.
 */
export function tapped(response: Response, onChunk: (chunk: Uint8Array) => void, onEnd: () => void): Response {
  const { body, url, redirected } = response;
  if (!body) return response;
  let isEnded = false;
  const end = (): void => {
    if (!isEnded) onEnd();
    isEnded = true;
  };
  const stream = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = (await reader.read()) as { done: boolean; value: Uint8Array };
        if (done) {
          end();
          return controller.close();
        }
        onChunk(value);
        controller.enqueue(value);
      },
      cancel(reason) {
        end();
        return reader.cancel(reason);
      },
    },
    READ_AHEAD,
  );
  const copy = new Response(stream, response);
  const reader = body.getReader();
  // This also catches a stream that is broken off or aborted. The delay lets the last chunk be kept first.
  reader.closed.then(() => setImmediate(end), end);
  return Object.defineProperties(copy, { url: { value: url }, redirected: { value: redirected } });
}
