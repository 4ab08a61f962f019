import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Test } from 'tap';
import type { TestRegistry } from './console.js';

/** The registry, with `edit` applied to the body of each answer. */
export async function liar(
  t: Test,
  { url }: TestRegistry,
  edit: (path: string, body: string) => string,
): Promise<string> {
  const server = createServer(async ({ url: path = '', method, headers }, response) => {
    const answer = await fetch(url + path, {
      method,
      headers: { authorization: headers.authorization ?? '' },
    });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? '' });
    response.end(edit(path, await answer.text()));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  t.teardown(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
