import type { Call, JsonPath, Source, SourceRange } from '../transcript';
import type { Layout } from './layout';
import type { Located } from './runs';

/** A call whose whole body is known, laid out. */
export interface SentBody {
  readonly call: Call;
  readonly layout: Layout;
}

/** Where in a request something is. Without a range, the path is looked up in the request's body. */
export interface BodyPlace<Body = SentBody> {
  readonly request: Body;
  readonly path: JsonPath;
  readonly range?: () => SourceRange | undefined;
}

/** Something that a vendor's API does not take. */
export interface Rejection extends BodyPlace {
  readonly message: string;
  /** Set where the API may yet take it. */
  readonly severity?: 'info';
  /** Rejections of one kind with the same group have one cause. By default the group is the path. */
  readonly group?: string;
  readonly mend?: Mend;
}

/** The change after which the API would take it. */
export type Mend = { readonly title: string } & (
  | { readonly removes: Source | undefined }
  | { readonly removesBlocks: readonly Located[] }
  | { readonly replaces: Source | undefined; readonly value: string }
);

/** `log` holds every call of the request's file. */
export type FindRejections = (request: SentBody, log: readonly Pick<SentBody, 'call'>[]) => Iterable<Rejection>;

/** Each is the id of the rule that reports it. */
export type RejectionKind =
  | 'broken-server-tool'
  | 'invalid-content'
  | 'invalid-context-management'
  | 'invalid-image'
  | 'invalid-parameter'
  | 'invalid-tool-call'
  | 'invalid-tools'
  | 'misplaced-compaction'
  | 'misplaced-system-message'
  | 'thinking-settings';
