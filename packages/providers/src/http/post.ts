import { parseJson } from "@worthit/flow";
import type { Dispatcher } from "undici";
import { causeOf, type Exchange, type HeaderOf, isSuccess, timedOut, tooLarge } from "./exchange.ts";

export interface Post {
  origin: string;
  path: string;
  headers: Record<string, string>;
  body: string;
  timeoutMs: number;
  maxReplyBytes: number;
}

/** Uses undici's lowest level, which needs no streams and says when a request reaches a socket. */
export function post(dispatcher: Dispatcher, request: Post): Promise<Exchange> {
  return new Promise((resolve) => {
    const { origin, path, headers, body } = request;
    dispatcher.dispatch(
      { method: "POST", origin, path, headers: { "user-agent": "worthit", ...headers }, body },
      new ReplyReader(request, resolve),
    );
  });
}

class ReplyReader implements Dispatcher.DispatchHandler {
  readonly #resolve: (exchange: Exchange) => void;
  readonly #maxBytes: number;
  readonly #timer: NodeJS.Timeout;
  readonly #chunks: Buffer[] = [];
  #controller: Dispatcher.DispatchController | null = null;
  #abandoned: Error | null = null;
  #status = 0;
  #header: HeaderOf = () => null;
  #bytes = 0;
  #finished = false;

  constructor({ timeoutMs, maxReplyBytes }: Post, resolve: (exchange: Exchange) => void) {
    this.#resolve = resolve;
    this.#maxBytes = maxReplyBytes;
    // After the thread was blocked, timers fire before sockets are read. So a reply that has arrived gets its turn first.
    this.#timer = setTimeout(
      () => setImmediate(() => this.#finished || this.#abandon(timedOut(timeoutMs))),
      timeoutMs,
    );
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    // A request already reported as unsent must stay so when its connection opens late.
    if (this.#abandoned) controller.abort(this.#abandoned);
    else this.#controller = controller;
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, string | string[] | undefined>): void {
    this.#status = status;
    this.#header = (name) => headers[name]?.toString() ?? null;
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#bytes += chunk.length;
    if (this.#bytes > this.#maxBytes) this.#abandon(tooLarge(this.#maxBytes));
    else this.#chunks.push(chunk);
  }

  onResponseEnd(): void {
    this.#reply(parseJson(Buffer.concat(this.#chunks).toString()));
  }

  onResponseError(_: unknown, error: Error): void {
    // An error's status says what happened even when its body never arrives.
    if (this.#status >= 200 && !isSuccess(this.#status)) this.#reply(undefined);
    else this.#finish({ kind: this.#controller ? "lost" : "unsent", cause: causeOf(error) });
  }

  #abandon(reason: Error): void {
    this.#abandoned = reason;
    this.onResponseError(null, reason);
    this.#controller?.abort(reason);
  }

  #reply(body: unknown): void {
    this.#finish({ kind: "replied", status: this.#status, header: this.#header, body });
  }

  #finish(exchange: Exchange): void {
    this.#finished = true;
    clearTimeout(this.#timer);
    this.#resolve(exchange);
  }
}
