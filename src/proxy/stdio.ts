import { setTimeout as sleep } from 'node:timers/promises';
import { ErrorReply, errorResponse } from '../client/guard/errors.js';
import { ConnectionError } from '../mcp/connection.js';
import { parseJson, stringifyJson } from '../mcp/json-text.js';
import { MAX_UNREAD_BYTES } from '../mcp/limits.js';
import { LineSplitter } from '../mcp/lines.js';
import { ERROR } from '../mcp/protocol.js';
import { messageOf } from '../trust/errors.js';
import { DRAIN_MS } from './limits.js';
import { ProxySession, type ProxyPlan } from './session.js';

/** Serves one client on this process's standard input and output. Resolves to false if the server went first. */
export async function serveStdio(plan: ProxyPlan, stopped: Promise<unknown>): Promise<boolean> {
  let finish: (cleanly: boolean) => void = () => undefined;
  const finished = new Promise<boolean>((resolve) => (finish = resolve));
  const write = (value: unknown): void => {
    if (process.stdout.writableLength < MAX_UNREAD_BYTES) process.stdout.write(`${stringifyJson(value)}\n`);
    else finish(false);
  };
  const session = new ProxySession(plan, write, () => finish(false));
  let open = 0;
  let inputEnded = false;
  const respond = (response: unknown): void => {
    if (response) write(response);
    if (--open === 0 && inputEnded) finish(true);
  };

  const lines = new LineSplitter((line) => {
    const text = line.toString().trim();
    if (text === '') return;
    open++;
    let message: unknown;
    try {
      message = parseJson(text);
    } catch (error) {
      respond(
        errorResponse(
          null,
          new ErrorReply(
            ERROR.parse,
            error instanceof ConnectionError ? error.message : 'This line is not JSON.',
          ),
        ),
      );
      return;
    }
    void (
      Array.isArray(message) && message.length > 0 ? answerBatch(session, message) : session.answer(message)
    ).then(respond);
  });
  process.stdin.on('data', (chunk: Buffer) => {
    try {
      lines.push(chunk);
    } catch (error) {
      plan.notify(`toolvouch: ${messageOf(error)}`);
      process.stdin.destroy();
      finish(false);
    }
  });
  process.stdin.on('end', () => {
    lines.push(Buffer.from('\n'));
    inputEnded = true;
    if (open === 0) finish(true);
    else void sleep(DRAIN_MS).then(() => finish(true));
  });
  for (const stream of [process.stdin, process.stdout]) stream.on('error', () => finish(true));
  void stopped.then(() => finish(true));

  const cleanly = await finished;
  await session.close();
  await Promise.race([new Promise((resolve) => process.stdout.write('', resolve)), stopped, sleep(DRAIN_MS)]);
  return cleanly;
}

/** Each member is checked on its own, and none is sent on as a batch. */
async function answerBatch(session: ProxySession, batch: unknown[]): Promise<unknown> {
  const responses = (await Promise.all(batch.map((member) => session.answer(member)))).filter(Boolean);
  return responses.length > 0 ? responses : undefined;
}
