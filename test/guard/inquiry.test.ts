// The deadline of the guard's own questions.
import { mock } from 'node:test';
import t from 'tap';
import { Calls } from '../../src/client/guard/calls.js';
import { Exchange } from '../../src/mcp/exchange.js';
import { inquirer } from '../../src/mcp/inquiry.js';
import { BUSY_DEADLINE_MS } from '../../src/mcp/limits.js';
import { ScriptedServer, settle } from '../support/scripted.js';

const LATE = { message: /did not answer/ };
const UNREACHABLE = { code: 'unreachable' };

function connected(t) {
  const server = new ScriptedServer();
  for (const method of ['initialize', 'tools/list']) server.hold(method);
  const exchange = new Exchange(server.connect, { closed() {} });
  t.teardown(() => exchange.close());
  return { server, exchange };
}

t.test(
  'at the deadline open questions are cancelled, except a handshake, and no more are asked',
  async (t) => {
    const { server, exchange } = connected(t);
    mock.timers.enable({ apis: ['setTimeout'] });
    const asking = inquirer(exchange)(20, async (ask) => {
      await ask('ping');
      await Promise.allSettled([ask('initialize'), ask('tools/list')]);
      return ask('ping');
    });
    await settle();
    mock.timers.tick(20);
    mock.timers.reset();
    await t.rejects(asking, LATE);
    t.same(
      server.received.slice(3).map(({ params }) => params),
      [{ requestId: 3 }],
    );
  },
);

t.test('when one question fails, the others are given up', async (t) => {
  const { server, exchange } = connected(t);
  await t.rejects(inquirer(exchange)(60_000, (ask) => Promise.all([ask('tools/list'), ask('x/unknown')])));
  t.same(server.last('notifications/cancelled').params, { requestId: 1 });
});

t.test('a deadline waits for a sign-in, and then runs again', async (t) => {
  const { server, exchange } = connected(t);
  let signIn;
  const waited = new Promise((resolve) => {
    exchange.connection.signingIn = () =>
      signIn ? undefined : new Promise((done) => resolve((signIn = done)));
  });
  const asking = t.rejects(
    inquirer(exchange)(1, (ask) => ask('tools/list')),
    LATE,
  );
  await waited;
  await settle();
  t.equal(server.count('notifications/cancelled'), 0);
  signIn();
  await asking;
});

t.test('a server that is always busy is not awaited for ever', async (t) => {
  const { exchange } = connected(t);
  let now = 0;
  const clock = mock.method(performance, 'now', () => now);
  t.teardown(() => clock.mock.restore());
  const isBusy = () => (now += BUSY_DEADLINE_MS / 2) > 0;
  await t.rejects(
    inquirer(exchange, undefined, isBusy)(1, (ask) => ask('tools/list')),
    LATE,
  );
  t.equal(now, 1.5 * BUSY_DEADLINE_MS);
});

t.test('a server is busy while it works on a call, and was so until that ended', async (t) => {
  for (const method of ['tools/call', 'resources/read', 'prompts/get', 'subscriptions/listen']) {
    const calls = new Calls();
    const isWork = method !== 'subscriptions/listen';
    calls.end(calls.begin(1, method));
    t.notOk(calls.wasBusySince(0), 'a call that was never sent');
    const call = calls.begin(1, method);
    calls.markSent(call, 1);
    t.equal(calls.wasBusySince(Infinity), isWork);
    calls.end(call);
    t.same([calls.wasBusySince(0), calls.wasBusySince(Infinity)], [isWork, false]);
  }
});

t.test('a closed exchange fails what is open, and sends nothing more', async (t) => {
  const { server, exchange } = connected(t);
  const open = t.rejects(exchange.request(1, 'tools/list'), UNREACHABLE);
  await exchange.close();
  await open;
  await t.rejects(exchange.request(2, 'ping'), UNREACHABLE);
  exchange.tell({ method: 'notifications/initialized' });
  t.equal(server.received.length, 1);
});
