// Calls between two threads or frames. An API is an interface of methods that each take one plain value.
import { messageOf } from './service/errors';

export type ParamsOf<Method> = Method extends (params: infer Params) => unknown ? Params : never;
export type ResultOf<Method> = Method extends (params: never) => infer Result ? Result : never;

export interface CallContext {
  readonly signal: AbortSignal;
  /** `share` is from 0 to 1. */
  readonly onProgress: (share: number, detail?: string) => void;
}

export type Handlers<Api> = {
  readonly [Name in keyof Api]: (
    params: ParamsOf<Api[Name]>,
    context: CallContext,
  ) => ResultOf<Api[Name]> | Promise<ResultOf<Api[Name]>>;
};

type Envelope =
  | { kind: 'call'; id: number; method: string; params: unknown }
  | { kind: 'cancel'; id: number }
  | { kind: 'progress'; id: number; share: number; detail?: string }
  | { kind: 'result'; id: number; value: unknown }
  | { kind: 'failure'; id: number; message: string };

interface Waiting extends Partial<CallContext> {
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: Error) => void;
}

/** One end of a connection. Every call gets a reply, a failing or unknown one too. */
export class Rpc<Remote, Local> {
  private readonly waiting = new Map<number, Waiting>();
  private readonly running = new Map<number, AbortController>();
  private nextId = 0;

  constructor(
    private readonly send: (envelope: Envelope) => void,
    private readonly handlers: Handlers<Local>,
    /** Runs before each handler, and may throw to refuse the call. */
    private readonly admit?: (method: keyof Local, params: unknown) => unknown,
  ) {}

  call<Name extends keyof Remote & string>(
    method: Name,
    params: ParamsOf<Remote[Name]>,
    context: Partial<CallContext> = {},
  ): Promise<ResultOf<Remote[Name]>> {
    const id = this.nextId++;
    return new Promise((resolve, reject) => {
      context.signal?.throwIfAborted();
      this.waiting.set(id, { ...context, resolve: resolve as Waiting['resolve'], reject });
      context.signal?.addEventListener('abort', () => this.waiting.has(id) && this.send({ kind: 'cancel', id }));
      this.send({ kind: 'call', id, method, params });
    });
  }

  receive(message: unknown): void {
    const envelope = message as Envelope | null;
    if (typeof envelope?.id !== 'number') return;
    if (envelope.kind === 'call') return void this.answer(envelope);
    if (envelope.kind === 'cancel') return this.running.get(envelope.id)?.abort(new Error('Cancelled.'));
    const waiting = this.waiting.get(envelope.id);
    if (envelope.kind === 'progress') return waiting?.onProgress?.(envelope.share, envelope.detail);
    this.waiting.delete(envelope.id);
    if (envelope.kind === 'result') waiting?.resolve(envelope.value);
    else waiting?.reject(new Error(envelope.message));
  }

  /** The other end is gone. */
  close(reason: string): void {
    for (const { reject } of this.waiting.values()) reject(new Error(reason));
    for (const controller of this.running.values()) controller.abort(new Error(reason));
    this.waiting.clear();
  }

  private async answer({ id, method, params }: Extract<Envelope, { kind: 'call' }>): Promise<void> {
    const controller = new AbortController();
    this.running.set(id, controller);
    try {
      if (!Object.hasOwn(this.handlers, method)) throw new Error(`There is no method ${method}.`);
      const name = method as keyof Local;
      await this.admit?.(name, params);
      controller.signal.throwIfAborted();
      const onProgress = (share: number, detail?: string): void => this.send({ kind: 'progress', id, share, detail });
      const value: unknown = await this.handlers[name](params as ParamsOf<Local[keyof Local]>, {
        signal: controller.signal,
        onProgress,
      });
      this.send({ kind: 'result', id, value });
    } catch (error) {
      this.send({ kind: 'failure', id, message: messageOf(error) });
    } finally {
      this.running.delete(id);
    }
  }
}
