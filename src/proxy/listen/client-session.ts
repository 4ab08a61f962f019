import type { ServerResponse } from 'node:http';
import { stringifyJson } from '../../mcp/json-text.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { MAX_BACKLOG } from './limits.js';
import { isRequest } from './posted.js';
import { Reply } from './reply.js';
import { Session } from './session.js';

const ABOUT_NO_REQUEST = /^notifications\/(.*\/list_changed|resources\/updated)$/;

/** The session of one client that opened with `initialize`. */
export class ClientSession extends Session {
  private standing: Reply | undefined;
  private readonly backlog: string[] = [];
  private backlogLength = 0;

  post(messages: JsonObject[], response: ServerResponse): void {
    const requests = messages.filter(isRequest).length;
    this.checkRoom(requests);
    const reply = new Reply(response, requests);
    this.hold(reply);
    if (requests === 0) response.writeHead(202).end();
    else this.sendBacklog(reply.startStream());
    for (const message of messages) {
      if (isRequest(message)) this.guarded.fromClient({ ...message, id: this.register(message, reply) });
      else if (message.method === 'notifications/cancelled') this.cancel(message);
      else this.guarded.fromClient(message);
    }
  }

  /** A client opens a second stream only when the first is dead, whether or not that shows here yet. */
  openStandingStream(response: ServerResponse): void {
    this.standing?.end();
    this.standing = new Reply(response, Infinity).startStream();
    this.hold(this.standing);
    this.sendBacklog(this.standing);
  }

  override close(): Promise<void> {
    this.standing?.end();
    return super.close();
  }

  /** A stdio server does not say what a message belongs to. On a request's stream it stays ahead of the answer. */
  protected route(message: JsonObject, relatedTo: string | number | undefined): void {
    const reply = [
      this.pending.get(relatedTo)?.reply,
      ABOUT_NO_REQUEST.test(message.method as string) ? this.standing : undefined,
      [...this.pending.values()].findLast(({ reply }) => reply.isOpen)?.reply,
      this.standing,
    ].find((candidate) => candidate?.isOpen);
    const text = stringifyJson(message);
    if (reply) reply.send(text);
    else this.keep(text);
  }

  protected answerFor(request: JsonObject, answer: JsonObject): JsonObject {
    if (request.method === 'initialize' && answer.error !== undefined) queueMicrotask(this.end);
    return answer;
  }

  private cancel(message: JsonObject): void {
    if (!isObject(message.params)) return;
    const wanted = stringifyJson(message.params.requestId ?? null);
    const id = [...this.pending].find(([, { request }]) => stringifyJson(request.id) === wanted)?.[0] as
      number | undefined;
    if (id === undefined) return;
    this.take(id)?.reply.skipAnswer();
    this.guarded.fromClient({ ...message, params: { ...message.params, requestId: id } });
  }

  private keep(text: string): void {
    this.backlog.push(text);
    this.backlogLength += text.length;
    while (this.backlogLength > MAX_BACKLOG) this.backlogLength -= this.backlog.shift()?.length ?? 0;
  }

  private sendBacklog(reply: Reply): void {
    for (const text of this.backlog.splice(0)) reply.send(text);
    this.backlogLength = 0;
  }
}
