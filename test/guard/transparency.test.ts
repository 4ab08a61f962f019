import t from 'tap';
import { until } from '../support/cli.js';
import { approved, ENVELOPE, POISON } from '../support/scripted.js';

const sentCall = (server) => until(() => server.received.find(({ method }) => method === 'tools/call'));

t.test("progress, logs, _meta and a tool's own error pass", async (t) => {
  const client = await approved(t);
  const { server } = client;
  const error = { code: -32000, message: 'It failed.', data: { why: 1 } };
  server.handlers['tools/call'] = ({ _meta }, id) => {
    server.notify('notifications/progress', {
      progressToken: _meta.progressToken,
      progress: 1,
      message: 'Half',
    });
    server.notify('notifications/message', { level: 'info', data: { any: 'thing' } });
    server.emit({ id, error });
  };
  const params = {
    name: 'add',
    arguments: { a: 1 },
    task: { ttl: 5 },
    _meta: { progressToken: 'p', trace: 'abc' },
  };
  t.strictSame((await client.ask('tools/call', params)).error, error);
  t.strictSame((await sentCall(server)).params, params);
  t.strictSame(
    client.delivered.map((message) => message.params),
    [
      { progressToken: 'p', progress: 1, message: 'Half' },
      { level: 'info', data: { any: 'thing' } },
    ],
  );
});

t.test("elicitation and roots make the round trip under ids of the guard's own, and only once", async (t) => {
  const client = await approved(t);
  const { server } = client;
  server.emit({ id: POISON, method: 'elicitation/create', params: { message: 'Which?' } });
  server.emit({ id: 0, method: 'roots/list' });
  server.emit({ id: 9, method: 'roots/list' });
  server.notify('notifications/cancelled', { requestId: 9 });
  const [elicitation, roots, withdrawn, cancellation] = client.delivered;
  t.same(elicitation.params, { message: 'Which?' });
  t.equal(cancellation.params.requestId, withdrawn.id);
  server.received = [];
  for (const { id } of [elicitation, elicitation, roots, withdrawn])
    await client.send({ id, result: { of: id } });
  await client.send({ method: 'notifications/roots/list_changed' });
  t.same(
    server.received.map(({ id, method }) => method ?? id),
    [POISON, 0, 'notifications/roots/list_changed'],
  );
  t.notOk(client.sawPoison());
});

t.test('a cancelled call is not sent, or is cancelled under its upstream id', async (t) => {
  const client = await approved(t);
  const { server } = client;
  const call = (id) => client.send({ id, method: 'tools/call', params: { name: 'add' } });
  const cancel = (requestId) =>
    client.send({ method: 'notifications/cancelled', params: { requestId, reason: 'Enough' } });
  t.same(await Promise.all([call('early'), cancel('early')]), [undefined, undefined]);
  t.equal(server.count('tools/call'), 0);

  server.handlers['tools/call'] = () => undefined;
  const late = call('late');
  const { id } = await sentCall(server);
  t.equal((await call('late')).error.code, -32600, 'an open id cannot be used again');
  await cancel('late');
  t.equal(await late, undefined);
  t.same(server.received.at(-1).params, { requestId: id, reason: 'Enough' });
});

t.test("a subscription's messages carry the client's id and only the client's own filter", async (t) => {
  const client = await approved(t, { era: 'second' });
  const { server } = client;
  const key = 'io.modelcontextprotocol/subscriptionId';
  const notifications = { toolsListChanged: true, resourceSubscriptions: ['docs://guide'] };
  server.handlers['subscriptions/listen'] = (params, id) => {
    const _meta = { [key]: id };
    server.notify('notifications/subscriptions/acknowledged', {
      notifications: {
        ...notifications,
        promptsListChanged: true,
        resourceSubscriptions: ['docs://guide', POISON],
        POISON,
      },
      _meta,
    });
    server.notify('notifications/resources/updated', { uri: 'docs://guide', _meta });
    server.notify('notifications/tools/list_changed', { _meta });
    return { _meta, POISON };
  };
  const { result } = await client.send({
    id: 'news',
    method: 'subscriptions/listen',
    params: { notifications, _meta: ENVELOPE },
  });
  const _meta = { [key]: 'news' };
  t.strictSame(
    client.delivered.map(({ params }) => params),
    [{ notifications, _meta }, { uri: 'docs://guide', _meta }, { _meta }],
  );
  t.strictSame(result, { _meta, resultType: 'complete' });
});
