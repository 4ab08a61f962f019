// A webhook receiver on loopback, which checks each signature with the reference library.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { until } from './cli.js';

/** The part of every receiver's URL that must appear nowhere. */
export const URL_SECRET = 'not-for-logs';

/** Replace `answer` to misbehave. Set `secret` before reading `events`. */
export async function startReceiver(t) {
  const server = createServer(async (request, response) => {
    const attempt = { path: request.url, headers: request.headers, body: await buffer(request) };
    receiver.attempts.push(attempt);
    receiver.answer(response, attempt);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => void server.close().closeAllConnections();
  t.teardown(close);
  const origin = `http://127.0.0.1:${server.address().port}`;
  const receiver = {
    origin,
    url: `${origin}/${URL_SECRET}?key=${URL_SECRET}`,
    secret: '',
    attempts: [],
    answer: (response) => void response.end('ok'),
    close,
    /** The payload of every attempt. A bad signature throws. */
    events: () =>
      receiver.attempts.map(({ body, headers }) => new Webhook(receiver.secret).verify(body, headers)),
    received: (count) => until(() => receiver.attempts.length >= count, `${count} attempts`),
  };
  return receiver;
}

/** A receiver that the registry `r` sends to. */
export async function addReceiver(t, r, name, format = undefined) {
  const receiver = await startReceiver(t);
  const { secret } = await r.api.call('POST', '/v1/webhooks', { json: { name, url: receiver.url, format } });
  const summary = async () =>
    (await r.api.call('GET', '/v1/webhooks')).items.find((one) => one.name === name);
  const failures = async () => (await r.api.call('GET', `/v1/webhooks/${name}/failures`)).items;
  return Object.assign(receiver, {
    secret,
    summary,
    failures,
    test: () => r.api.call('POST', `/v1/webhooks/${name}/test`),
    /** Every event, once none waits. */
    async drained() {
      await until(async () => (await summary()).waiting === 0, 'an empty outbox');
      return receiver.events();
    },
    /** The oldest failing event, once it has failed that often. */
    failed: (attempts) =>
      until(async () => (await failures()).find((one) => one.attempts >= attempts), `${attempts} failures`),
  });
}
