import { until } from '../../support/cli.js';
import { DAY } from '../../support/registry.js';
import { watching } from './watching.js';

export async function statuses(t, start) {
  await t.test('a status is signed once, until its server changes or it is due', async (t) => {
    const r = await start(t);
    t.match(await r.status('unknown'), { approvals: { length: 0 }, checkpoint: { size: 1 } });
    const digest = await r.file('a', 'one');
    const empty = await r.api.status('a');
    await r.revoke('b');
    t.same(await r.api.status('a'), empty);
    await r.approve('a', digest);
    const approved = await r.status('a');
    t.match(approved.approved, [{ digest }]);
    r.clock.offset = 6 * 60_000;
    t.ok((await r.status('a')).issuedAt - approved.issuedAt >= 6 * 60_000);
    r.clock.offset = 91 * DAY;
    t.same((await r.status('a')).ended, [{ digest, code: 'expired' }]);
    r.clock.offset = 0;
    t.ok((await r.status('a')).issuedAt <= Date.now(), 'a clock that is set right again is followed');
  });

  await t.test('a stream carries changes, heartbeats and renewals, of its own server only', async (t) => {
    const r = await start(t);
    const digest = await r.file('a', 'one');
    const [stream, other] = [await watching(t, r, 'a'), await watching(t, r, 'b')];
    await r.approve('a', digest);
    await until(() => stream.latest().approved.length === 1, 'the approval');
    await r.revoke('a', digest);
    await until(() => stream.latest().approved.length === 0, 'the revocation');
    const raw = await fetch(`${r.url}/v1/servers/c/status/stream`, {
      headers: { authorization: `Bearer ${r.token}` },
    });
    r.clock.offset = 20_000;
    let text = '';
    for await (const chunk of raw.body) if ((text += Buffer.from(chunk)).endsWith('\n:\n\n')) break;
    t.match(text, /^event: status\ndata: .+\n\n:\n\n$/);
    t.same([stream.envelopes.length, other.envelopes.length], [3, 1]);
    r.clock.offset = 6 * 60_000;
    await until(() => other.envelopes.length === 2, 'a renewal');
    t.ok(other.latest().issuedAt > Date.now() + 5 * 60_000);
    await r.app.close();
    await until(() => stream.error, 'shutdown to end the stream');
  });
}
