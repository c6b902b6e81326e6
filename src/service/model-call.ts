/** The end of the path of each kind of model call. It names the API and perhaps the model, and holds no secret. */
const MODEL_PATH = new RegExp(
  `(?:${[
    '/messages',
    '(?:/deployments/[^/]+)?/chat/completions',
    '/responses',
    '/models/[^/]+:(?:generateContent|streamGenerateContent)',
    '(?:/locations/[^/]+)?/publishers/[^/]+/models/(?!count-tokens)[^/]+:(?:rawPredict|streamRawPredict)',
    '/model/(?:arn:.+|[^/]+)/(?:invoke|invoke-with-response-stream|converse|converse-stream)',
  ].join('|')})$`,
);

/** Undefined for any other call, such as one that counts tokens. */
export function modelPathOf(url: string): string | undefined {
  return MODEL_PATH.exec(url.replace(/[?#].*/s, '').replace(/\/$/, ''))?.[0];
}
