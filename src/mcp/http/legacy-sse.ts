// The transport of revision 2024-11-05: one stream from the server, which names the URL to post to.
import { ConnectionError } from '../connection.js';
import { stringifyJson } from '../json-text.js';
import { mediaTypeOf } from './body.js';
import { readEvents } from './event-stream.js';
import type { Inbox, Outgoing } from './inbox.js';
import type { RemoteServer } from './remote-server.js';
import { sameOriginUrl } from './request.js';

export class LegacySse {
  private constructor(
    private readonly server: RemoteServer,
    private readonly inbox: Inbox,
    private readonly endpoint: URL,
  ) {}

  /** Undefined when the server does not speak this transport. */
  static async open(server: RemoteServer, inbox: Inbox, signal: AbortSignal): Promise<LegacySse | undefined> {
    const stream = await server.request({ headers: { accept: 'text/event-stream' }, signal });
    if (stream.statusCode !== 200 || mediaTypeOf(stream) !== 'text/event-stream') {
      stream.destroy();
      return undefined;
    }
    return new Promise((resolve, reject) => {
      let opened: LegacySse | undefined;
      const lose = (error: Error): void => (opened ? inbox.lose(error) : reject(error));
      readEvents(stream, (type, data) => {
        if (opened && type === 'message') inbox.deliver(inbox.decode(data));
        if (!opened && type === 'endpoint')
          resolve((opened = new LegacySse(server, inbox, endpointIn(data, server.url))));
      }).then(
        () => lose(new ConnectionError('unreachable', 'The server ended its event stream. Connect again.')),
        lose,
      );
    });
  }

  async post({ message, id, abort }: Outgoing): Promise<void> {
    const response = await this.server.request({
      url: this.endpoint,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: stringifyJson(message),
      signal: abort.signal,
    });
    const error = await this.inbox.errorIn(response);
    if (response.statusCode < 300) return;
    if (id === undefined || error?.id !== id) throw this.server.statusError(response.statusCode);
    this.inbox.deliver(error, id);
  }
}

function endpointIn(data: Buffer, base: URL): URL {
  const endpoint = sameOriginUrl(data.toString(), base);
  if (endpoint) return endpoint;
  throw new ConnectionError(
    'invalid',
    'The server asks for messages at another origin, which is not contacted.',
  );
}
