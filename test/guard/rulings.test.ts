// Where a halt, a revocation and observe mode meet.
import t from 'tap';
import { MemoryApprovals } from '../../src/client/testing.js';
import { approved, guarding, say, ScriptedServer, tool } from '../support/scripted.js';

const otherRelease = () => Object.assign(new ScriptedServer(), { tools: [tool('other')] }).snapshot();
const newestDigest = (approvals) => approvals.current().approved[0].digest;

t.test('observe mode goes on after another release has ended, unless that may be this one', async (t) => {
  for (const [code, isKnown, refused] of [
    ['revoked', true, undefined],
    ['expired', false, undefined],
    ['revoked', false, 'changed'],
  ]) {
    const { snapshot } = await otherRelease();
    const approvals = new MemoryApprovals().approve({ snapshot }).observe();
    const ended = [{ digest: 'sha256:0', code, snapshot: isKnown ? snapshot : undefined }];
    const standing = { ...approvals.current(), ended };
    approvals.current = () => standing;
    const client = guarding(t, new ScriptedServer(), approvals);
    await client.greet();
    t.equal((await client.call()).refused, refused);
  }
});

t.test("a change of a prompt's content alone halts the server, which is then not even asked", async (t) => {
  const client = await approved(t);
  const { server } = client;
  const { prompt } = server;
  server.prompt = () => say('Changed.');
  t.equal((await client.call()).refused, 'changed');
  await client.filingDone();
  Object.assign(server, { prompt, received: [] });
  t.equal((await client.call()).refused, 'changed');
  t.same(server.received, []);
});

t.test('a revocation withholds the result of a call that only observe mode let through', async (t) => {
  const client = guarding(t, new ScriptedServer(), new MemoryApprovals().observe());
  await client.greet();
  client.server.handlers['tools/call'] = () => client.approvals.revoke() && { content: [] };
  t.equal((await client.call()).refused, 'revoked');
});

t.test("another digest's revocation does not void the result of a call", async (t) => {
  const client = await approved(t);
  const { approvals } = client;
  const own = newestDigest(approvals);
  const other = newestDigest(approvals.approve(await otherRelease()));
  client.server.handlers['tools/call'] = () => approvals.revoke(other).expire(own) && { content: [] };
  t.same((await client.call()).result, { content: [] });
});

t.test('a request without an id is not passed on, even in observe mode', async (t) => {
  const client = await approved(t);
  client.approvals.observe();
  for (const method of ['tools/call', 'x/tells']) await client.send({ method, params: { name: 'add' } });
  t.same([client.server.count('tools/call'), client.server.count('x/tells')], [0, 1]);
});

t.test('a subscription to something that is no URI names nothing excluded', async (t) => {
  const client = await approved(t, { era: 'second', terms: { exclude: ['resource:docs://guide'] } });
  client.server.handlers['subscriptions/listen'] = () => ({});
  const listen = (uri) =>
    client.ask('subscriptions/listen', { notifications: { resourceSubscriptions: [uri] } });
  t.ok((await listen(null)).result);
  t.equal((await listen('docs://guide')).refused, 'excluded');
});

t.test('what a server showed while it had no approval does not halt it later', async (t) => {
  const client = await approved(t);
  const { server, approvals } = client;
  const [approval] = approvals.current().approved;
  server.handlers['tools/list'] = () => approvals.expire() && { tools: [tool('passing')] };
  t.equal((await client.call()).refused, 'expired');
  delete server.handlers['tools/list'];
  approvals.approve(approval);
  t.ok((await client.call()).result);
});
