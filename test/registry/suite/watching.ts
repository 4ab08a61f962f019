import { until } from '../../support/cli.js';

/** Follows a server's stream from its first status on, and verifies each. */
export async function watching(t, registry, server, api = registry.api) {
  const stop = new AbortController();
  const envelopes = [];
  const stream = {
    envelopes,
    error: undefined,
    latest: () => registry.verified(server, envelopes.at(-1)),
  };
  api
    .watch(server, { signal: stop.signal }, (envelope) => envelopes.push(envelope))
    .catch((error) => (stream.error = error));
  t.teardown(() => stop.abort());
  await until(() => envelopes.length > 0 || stream.error, 'the first status');
  return stream;
}
