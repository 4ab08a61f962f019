import { Webhook } from 'standardwebhooks';
import { MAX_WEBHOOKS } from '../../../src/registry/webhooks/limits.js';
import { addReceiver, URL_SECRET } from '../../support/receiver.js';

export async function webhookAdministration(t, start) {
  await t.test('only an admin sets webhooks, within limits', async (t) => {
    const r = await start(t);
    const hook = await addReceiver(t, r, 'a');
    const add = (name, url, api = r.api) => api.call('POST', '/v1/webhooks', { json: { name, url } });
    const routes = r.app.routeTable.filter(({ url }) => url.startsWith('/v1/webhooks'));
    t.same(
      routes.map(({ access }) => access),
      Array(5).fill(['admin']),
    );
    await t.rejects(add('b', hook.origin, await r.clientFor('approver')), { status: 403 });
    await t.rejects(add('b', hook.origin.replace('http', 'ftp')), { status: 400, message: /https/ });
    await t.rejects(add('a', hook.origin), { status: 409, message: /that name/ });
    await t.rejects(add('b', hook.url), { status: 409, message: /that URL/ });
    for (let count = 1; count < MAX_WEBHOOKS; count++) await add(`b${count}`, `${hook.origin}/${count}`);
    await t.rejects(add('c', hook.origin), { status: 409, message: /at most/ });
  });

  await t.test('each webhook has its own secret, and a removed one hears no more', async (t) => {
    const r = await start(t);
    const [a, b] = [await addReceiver(t, r, 'a'), await addReceiver(t, r, 'b')];
    t.same(await a.test(), { error: null });
    t.match(a.events(), [{ type: 'webhook.test', data: { webhook: 'a' } }]);
    const [{ body, headers }] = a.attempts;
    t.throws(() => new Webhook(b.secret).verify(body, headers), /No matching signature/);

    a.answer = (response) => void response.writeHead(503, { 'retry-after': 600 }).end();
    await r.file('one', 'text');
    await a.failed(1);
    t.same(await r.api.call('DELETE', '/v1/webhooks/a'), { dropped: 1 });
    await t.rejects(a.test(), { status: 404 });
    await r.file('two', 'text');
    t.equal((await b.drained()).length, 2);
    t.equal(a.attempts.length, 2);
  });

  await t.test('neither the URL nor the secret is listed, logged or quoted', async (t) => {
    const r = await start(t);
    const [echoing, dead] = [await addReceiver(t, r, 'echoing'), await addReceiver(t, r, 'dead')];
    echoing.answer = (response, { path }) => void response.writeHead(404, path).end(path);
    dead.close();
    await r.file('a', 'text');
    t.match(await echoing.failed(1), { error: 'The receiver answered HTTP 404.' });
    t.match(await dead.failed(1), { error: /^Could not reach the receiver \(ECONNREFUSED\)/ });
    const seen = [];
    for (const hook of [echoing, dead])
      seen.push(await hook.summary(), await hook.failures(), await hook.test());
    const { url } = dead;
    for (const json of [
      { name: url, url },
      { name: 'b', url },
      { name: 'b', url: `x${url}` },
      { name: 'b', url, format: url },
    ])
      seen.push(await r.api.call('POST', '/v1/webhooks', { json }).catch(({ message }) => message));
    t.equal(seen[0].url, `${echoing.origin}/***`);
    t.match(r.logs.join(), /webhook attempt failed/);
    t.notMatch(JSON.stringify([seen, r.logs]), new RegExp(`${URL_SECRET}|whsec_`));
  });
}
