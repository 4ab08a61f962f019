// The library's wrapper, over a transport in this process.
import { inspect } from 'node:util';
import t from 'tap';
import { transportFailure } from '../../src/client/sdk-connection.js';
import { MemoryApprovals } from '../../src/client/testing.js';
import { surroundingsOfTransport } from '../../src/client/transport-facts.js';
import { guard } from '../../src/client/transport.js';
import { scratch } from '../support/cli.js';
import { ENVELOPE, POISON, ScriptedServer, settle } from '../support/scripted.js';

const CALL = { id: 'call', method: 'tools/call', params: { name: 'add' } };
const failure = (fields) => Object.assign(new Error(POISON), fields);

async function wrapped(t, members = {}) {
  const server = new ScriptedServer({ objects: true });
  const approvals = new MemoryApprovals().approve(await server.snapshot());
  const { send } = server.connect({ message: (message) => inner.onmessage(message) });
  const inner = {
    start: async () => {},
    close: async () => {},
    /** By method: a promise to wait for, which may reject. */
    before: {},
    send: async (message) => {
      await inner.before[message.method]?.();
      send(message);
    },
    ...members,
  };
  const outer = guard(inner, { server: 'scripted', approvals });
  const delivered = [];
  outer.onmessage = (message) => delivered.push(message);
  t.teardown(() => outer.close());
  return { server, inner, outer, delivered };
}

t.test("a transport's error keeps only an HTTP status or a system code", async (t) => {
  for (const [fields, kept] of [
    [{ code: 503 }, 'HTTP 503'],
    [{ statusCode: 100 }, 'HTTP 100'],
    [{ data: { status: 599 }, code: 'FAILED' }, 'HTTP 599'],
    [{ code: 99, statusCode: 600, data: { status: '404' } }, 'no code'],
    [{ code: POISON, cause: { code: 'ECONNREFUSED' } }, 'ECONNREFUSED'],
    [{ code: ['ABC'] }, 'no code'],
  ])
    t.equal(transportFailure(failure(fields)).message, `The transport failed (${kept}).`);
  t.equal(transportFailure(undefined).code, 'unreachable');

  class InsufficientScopeError extends Error {}
  for (const [requiredScope, kept] of [['notes:write', 'notes:write'], [`${POISON}!`], [['a']]]) {
    const error = transportFailure(Object.assign(new InsufficientScopeError(POISON), { requiredScope }));
    t.strictSame([error instanceof InsufficientScopeError, error.requiredScope], [true, kept]);
    t.notMatch(inspect(error), POISON);
  }
});

t.test('no error of the transport reaches the application with its text', async (t) => {
  const reject = () => Promise.reject(failure());
  const { inner, outer } = await wrapped(t, { start: reject });
  const errors = [];
  outer.onerror = (error) => errors.push(error);
  inner.onerror(failure());
  await outer.start().catch(outer.onerror);
  inner.before['tools/list'] = reject;
  await outer.send(CALL).catch(outer.onerror);
  t.same(
    errors.map(({ code }) => code),
    Array(3).fill('unreachable'),
  );
  t.notMatch(inspect(errors, { depth: 9 }), POISON);
});

t.test('an HTTP error means a server of the first era only if it turns discovery away', async (t) => {
  const body = (error) => ({ status: 400, text: JSON.stringify({ error }) });
  const cases = [
    [{ status: 400 }, -32601],
    [{ status: 499, text: 'null' }, -32601],
    [body('text'), -32601],
    [body({ code: -32022 }), -32022],
    ...[399, 401, 403, 429, 500].map((status) => [{ status }, undefined]),
  ];
  for (const [data, code] of cases) {
    const { inner, outer, delivered } = await wrapped(t);
    inner.before['server/discover'] = () => Promise.reject(failure({ data }));
    const sending = outer.send({ id: 1, method: 'server/discover', params: { _meta: ENVELOPE } });
    await (code ? sending : t.rejects(sending, { code: 'unreachable' }));
    t.equal(delivered[0]?.error.code, code);
  }
  const { inner, outer } = await wrapped(t);
  inner.before['tools/list'] = () => Promise.reject(failure({ code: 400 }));
  await t.rejects(outer.send(CALL), { code: 'unreachable' });
});

t.test('requests wait for initialized to arrive, and responses do not', async (t) => {
  const { server, inner, outer, delivered } = await wrapped(t);
  await outer.send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25' } });
  let arrive;
  inner.before['notifications/initialized'] = () => new Promise((resolve) => (arrive = resolve));
  const greeting = outer.send({ method: 'notifications/initialized' });
  server.emit({ id: 'roots', method: 'roots/list' });
  await settle();
  await outer.send({ id: delivered.at(-1).id, result: {} });
  await settle();
  t.same(
    server.received.map(({ id }) => id),
    [1, 'roots'],
  );
  arrive();
  await greeting;

  inner.before['ping'] = () => new Promise(() => {});
  void outer.send({ id: 2, method: 'ping' });
  await settle();
  await outer.send(CALL);
  t.ok(delivered.at(-1).result.content, 'no other message holds one up');
});

t.test("a response that cannot be sent fails no request of the guard's that has its id", async (t) => {
  const { server, inner, outer, delivered } = await wrapped(t);
  const release = server.hold('tools/call');
  const calling = outer.send(CALL);
  await settle();
  server.emit({ id: server.last('tools/call').id, method: 'ping' });
  inner.before['undefined'] = () => Promise.reject(failure());
  await outer.send({ id: delivered[0].id, result: {} });
  await settle();
  release();
  await calling;
  t.ok(delivered[1].result);
});

t.test('each member of a batch is checked, and an aborted request gets no answer', async (t) => {
  const { server, outer, delivered } = await wrapped(t);
  await t.rejects(outer.send([CALL, { ...CALL, id: 2, params: { name: 'other' } }]), { code: 'unapproved' });
  await settle();
  t.same([server.count('tools/call'), delivered.splice(0).length], [1, 1]);

  const aborter = new AbortController();
  const sending = outer.send(CALL, { requestSignal: aborter.signal });
  aborter.abort();
  await sending;
  t.same([server.count('tools/call'), delivered], [1, []]);
});

t.test('when the transport closes, an open request is refused', async (t) => {
  const { server, inner, outer } = await wrapped(t);
  server.hold('tools/call');
  const calling = t.rejects(outer.send(CALL), { code: 'unreachable' });
  await settle();
  inner.onclose();
  await calling;
});

t.test('the wrapper has only the members that its transport has, and a session id', async (t) => {
  const { inner, outer } = await wrapped(t, { pid: 7, finishAuth: () => 'done' });
  inner.sessionId = 'later';
  t.same([outer.pid, outer.sessionId, outer.finishAuth()], [7, 'later', 'done']);
  t.same(['stderr' in outer, 'terminateSession' in outer], [false, false]);
});

t.test("a transport's own secrets are known to its guard", async (t) => {
  const headers = { Authorization: 'Bearer secret-in-a-header' };
  for (const transport of [
    { _requestInit: { headers } },
    { _serverParams: { args: ['--token', 'secret-in-a-header'] } },
  ])
    t.ok(surroundingsOfTransport(transport).secrets.includes('secret-in-a-header'));
});

t.test('approvals in memory end by digest or all at once, and come back', async (t) => {
  const [first, second] = await Promise.all(
    ['First.', 'Second.'].map((instructions) =>
      Object.assign(new ScriptedServer(), { instructions }).snapshot(),
    ),
  );
  const approvals = new MemoryApprovals().approve(first).approve(second);
  const [{ digest }] = approvals.current().approved;
  const state = () => {
    const { approved, ended, revoked } = approvals.current();
    return [approved.length, ended.length, revoked];
  };
  approvals.revoke(digest);
  t.same(state(), [1, 1, false]);
  approvals.revoke().revoke(digest);
  t.same(state(), [0, 2, true]);
  approvals.approve(second);
  t.same(state(), [1, 1, false]);
});

t.test('without approvals in memory, a guard needs the trust file of its home', async (t) => {
  const [named, usual] = [scratch(t), scratch(t)];
  const { TOOLVOUCH_HOME: before } = process.env;
  process.env.TOOLVOUCH_HOME = usual;
  t.teardown(() => (before ? (process.env.TOOLVOUCH_HOME = before) : delete process.env.TOOLVOUCH_HOME));
  for (const home of [named, undefined]) {
    const call = async () => guard({}, { server: 'scripted', home }).send(CALL);
    t.match((await call().catch((error) => error)).message, home ?? usual);
  }
});
