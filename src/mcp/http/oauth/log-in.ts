import type { UrlTarget } from '../../connection.js';
import { stringifyJson } from '../../json-text.js';
import { OAUTH_REQUEST_MS } from '../limits.js';
import { challengeOf, RemoteServer } from '../remote-server.js';
import { grantFile } from './grant-file.js';
import { Renewal } from './renewal.js';

/** Signs in afresh, whatever is saved. A request without a token makes the server say how. */
export async function logIn({
  oauth,
  ...target
}: UrlTarget & Required<Pick<UrlTarget, 'oauth'>>): Promise<void> {
  const server = new RemoteServer(target);
  const response = await server.request({
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: stringifyJson({ jsonrpc: '2.0', id: 1, method: 'ping' }),
    signal: AbortSignal.timeout(OAUTH_REQUEST_MS),
  });
  const renewal = new Renewal(
    server.url,
    oauth,
    grantFile(oauth.folder, server.url),
    new AbortController().signal,
  );
  await renewal.logIn(challengeOf(response));
}
