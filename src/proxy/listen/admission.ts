import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isLoopback } from '../../mcp/http/loopback.js';
import { UsageError } from '../../trust/errors.js';
import { MIN_TOKEN_LENGTH } from './limits.js';
import { Rejection } from './rejection.js';

/** Gives the check of who may use the listener, which throws a `Rejection`. */
export function admission(host: string, token: string | undefined): (request: IncomingMessage) => void {
  if (token === undefined && !isLoopback(host)) {
    throw new UsageError(
      'Beyond loopback, clients need a token. Set TOOLVOUCH_LISTEN_TOKEN, or listen on 127.0.0.1.',
    );
  }
  if (token !== undefined && (token.length < MIN_TOKEN_LENGTH || !/^[!-~]+$/.test(token))) {
    throw new UsageError(
      `TOOLVOUCH_LISTEN_TOKEN needs at least ${MIN_TOKEN_LENGTH} ASCII characters, and no spaces.`,
    );
  }
  const expected = token === undefined ? undefined : hash(token);
  return ({ headers }) => {
    if (headers.origin !== undefined && !namesLoopback(headers.origin)) {
      throw new Rejection(403, 'Requests from web pages of other origins are refused.');
    }
    // A page that rebinds its name to this machine sends its own Host. It cannot know the token.
    if (!expected && !namesLoopback(`http://${headers.host ?? ''}`)) {
      throw new Rejection(403, 'The Host header must be localhost or a loopback address.');
    }
    const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
    if (expected && !timingSafeEqual(expected, hash(given))) {
      throw new Rejection(401, "Send the proxy's token as `Authorization: Bearer TOKEN`.");
    }
  };
}

function namesLoopback(url: string): boolean {
  return URL.canParse(url) && !url.includes('@') && isLoopback(new URL(url).hostname);
}

function hash(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
