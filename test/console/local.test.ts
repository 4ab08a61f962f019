import { get } from 'node:http';
import t from 'tap';
import { bytesOf, startLocalConsole, Visitor, type TestRegistry, type Visited } from '../support/console.js';
import { tool } from '../support/diffs.js';
import { liar } from '../support/liar.js';
import { FIRST, SECOND, startRegistry } from '../support/registry.js';

const FIELDS = { reason: 'Read it.', methods: '', onDrift: 'halt', match: 'subset', refresh: 'full' };

async function open(...given: Parameters<typeof startLocalConsole>) {
  const { link } = await startLocalConsole(...given);
  const visitor = new Visitor(link);
  await visitor.get(link);
  const press = (button: string, page: Visited, fields = {}) =>
    visitor.post(button, { ...page.hidden, ...FIELDS, ...fields });
  return { visitor, press };
}

const approved = async (registry: TestRegistry, server: string) => (await registry.status(server)).approved;

t.test('only the browser that opened the link, once, can sign', async (t) => {
  const registry = await startRegistry(t);
  const digest = await registry.file('notes', 'Searches.');
  const { link } = await startLocalConsole(t, registry);
  const reviewer = new Visitor(link);
  t.equal((await reviewer.get('/open/guessed')).status, 403);
  t.equal((await reviewer.get('/requests')).status, 404);
  const queue = await reviewer.get(link);
  t.equal(queue.status, 200);

  const stranger = new Visitor(queue.url);
  const again = await stranger.get(link);
  t.equal(again.status, 403);
  t.notMatch(again.html, new URL(queue.url).pathname.split('/')[1]);
  const page = await reviewer.get(`requests/notes/${digest}`);
  const form = { ...page.hidden, ...FIELDS };
  t.equal((await stranger.get(page.url)).status, 403);
  t.equal((await stranger.post('approve', form)).status, 403, 'no cookie');
  t.equal(
    (await reviewer.post('approve', form, { origin: 'http://127.0.0.1:1' })).status,
    403,
    'another origin',
  );
  t.equal((await reviewer.post('approve', { ...form, formToken: 'x' })).status, 403, 'no form token');
  const rebound = await new Promise((resolve) => {
    const headers = { cookie: reviewer.cookie, host: `elsewhere.test:${new URL(link).port}` };
    get(page.url, { headers }, (response) => resolve(response.resume().statusCode));
  });
  t.equal(rebound, 403, 'another host name');
  t.same(await approved(registry, 'notes'), []);

  t.match((await reviewer.post('approve', form)).text, 'Approved notes');
  t.match(await approved(registry, 'notes'), [{ digest, approvers: [FIRST] }]);
  t.equal((await reviewer.post('approve', form)).status, 409, 'sent twice');
});

t.test('goes through the queue, one request after another', async (t) => {
  const registry = await startRegistry(t);
  for (const server of ['c', 'b', 'a']) await registry.file(server, `Searches ${server}.`);
  const { visitor, press } = await open(t, registry);
  let page = await visitor.get('next');
  for (const [button, server] of [
    ['approve', 'a'],
    ['skip', 'b'],
    ['reject', 'c'],
  ] as const) {
    t.match(page.url, `/requests/${server}/`);
    page = await press(button, page, { reason: `Chose to ${button}.` });
  }
  t.match(page.text, /Rejected c .* end of the queue/);
  const { items } = await registry.api.requests({ state: 'any' });
  t.same(items.map(({ server, state }) => `${server} ${state}`).sort(), [
    'a approved',
    'b pending',
    'c rejected',
  ]);
});

t.test('signs the chosen terms, and offers them to the next approver', async (t) => {
  const registry = await startRegistry(t);
  await registry.publish((policy) => (policy.rules[0].quorum = 2));
  const digest = await registry.file('notes', bytesOf([tool('read'), tool('run\r\nshell')]));
  const first = await open(t, registry);
  const page = await first.visitor.get('next');
  t.equal((await first.press('approve', page, { expires: 'soon' })).status, 400);
  t.equal((await first.press('approve', page, { reason: ' ' })).status, 400);
  const chosen = {
    exclude: '1',
    allow: '0',
    methods: 'vendor/ping',
    onDrift: 'isolate',
    refresh: '30s',
    expires: '7d',
  };
  t.match((await first.press('approve', page, chosen)).text, /needs more approvers.* end of the queue/);
  t.match((await first.visitor.get('next')).url, /requests$/, 'what they signed does not come back to them');
  const terms = {
    exclude: ['tool:run\r\nshell'],
    allow: ['method:vendor/ping', 'sampling'],
    onDrift: 'isolate',
    match: 'subset',
    refresh: 30,
  };
  t.same((await registry.status('notes')).partial[0].terms, terms);

  const offered = await (await open(t, registry, SECOND)).visitor.get(`requests/notes/${digest}`);
  t.match(offered.text, `as signed by ${FIRST}`);
  t.equal(offered.html.match(/ checked\b/g)?.length, 3);
  t.match(offered.html, /<option[^>]*(selected value="isolate"|value="isolate" selected)/);
});

t.test('approves nothing until every page was served', async (t) => {
  const registry = await startRegistry(t);
  const description = (index: number) => `${'word '.repeat(50_000)}mark${index}`;
  const digest = await registry.file(
    'big',
    bytesOf([0, 1].map((index) => tool(`t${index}`, { description: description(index) }))),
  );
  const { visitor, press } = await open(t, registry);
  const pageAt = (number: number) => visitor.get(`requests/big/${digest}?page=${number}`);
  const first = await pageAt(1);
  t.match(first.text, 'Page 1 of 3');
  const last = await pageAt(3);
  t.notMatch(last.html, '>Approve<');
  t.match(await press('approve', last), { status: 409, text: /Read page 2/ });
  const middle = await pageAt(2);
  t.equal(
    [first, middle, last]
      .map(({ text }) => text)
      .join(' ')
      .match(/\bword\b|mark\d/g)?.length,
    100_002,
  );
  t.match((await press('approve', middle)).text, 'Approved big');
});

t.test('refuses to approve when the baseline was revoked meanwhile', async (t) => {
  const registry = await startRegistry(t);
  const old = await registry.file('notes', bytesOf([tool('read')]));
  await registry.approve('notes', old);
  await registry.file('notes', bytesOf([tool('read'), tool('write')]));
  const { visitor, press } = await open(t, registry);
  const page = await visitor.get('next');
  t.match(page.text, '1 added, 1 unchanged');
  await registry.revoke('notes', old);
  t.match(await press('approve', page), { status: 409, text: /revocation while you read/ });
  t.match((await visitor.get('next')).text, '2 added');
});

t.test('revokes, and names what still stands', async (t) => {
  const registry = await startRegistry(t);
  const digests = [await registry.file('notes', 'One.'), await registry.file('notes', 'Two.')];
  for (const digest of digests) await registry.approve('notes', digest);
  const { visitor, press } = await open(t, registry);
  const after = await press('revoke', await visitor.get(`requests/notes/${digests[0]}`));
  t.match(after.text, 'Still standing, below: 1 other approval');
  await press('revoke', after);
  t.same(await approved(registry, 'notes'), []);
});

t.test('revokes even when the status is one that a guard would refuse', async (t) => {
  const registry = await startRegistry(t);
  await registry.approve('notes', await registry.file('notes', 'Searches.'));
  const { visitor, press } = await open(t, registry);
  const page = await visitor.get('servers/notes');
  registry.clock.offset = 60 * 60_000;
  await registry.approve('mail', await registry.file('mail', 'Searches.'));
  t.match((await press('revoke', page)).text, /revocation was sent.*clock/);
  t.same(await approved(registry, 'notes'), []);
});

t.test('a double click signs once', async (t) => {
  const registry = await startRegistry(t);
  await registry.file('notes', 'Searches.');
  const { visitor, press } = await open(t, registry);
  const page = await visitor.get('next');
  await Promise.all([press('approve', page), press('approve', page), press('reject', page)]);
  t.equal((await registry.api.history({ server: 'notes' })).items.length, 1);
});

t.test('in a rollout one reason serves every new server, and no change', async (t) => {
  const registry = await startRegistry(t);
  await registry.approve('known', await registry.file('known', 'Searches.'));
  for (const server of ['known', 'c', 'b', 'a']) await registry.file(server, `Searches ${server}.`);
  const { visitor, press } = await open(t, registry);
  const grounds = { reason: 'For the rollout.', ticket: 'SEC-1' };
  const isOffered = ({ html }: Visited) =>
    Object.values(grounds).every((text) => html.includes(`value="${text}"`));
  const first = await visitor.get('next');
  t.match([first.text, isOffered(first)], ['4 requests left', false]);
  const second = await press('approve', first, grounds);
  t.match([second.text, isOffered(second)], ['3 requests left', true]);
  t.match(await press('reject', second, grounds), { status: 400, text: /reason of its own/ });
  const third = await press('reject', second, { reason: 'Not needed.' });
  t.ok(isOffered(third));
  const change = await press('approve', third, grounds);
  t.match([change.url, isOffered(change)], ['/known/', false]);
});

t.test('shows what it verified, and not what the registry says', async (t) => {
  const registry = await startRegistry(t);
  const digest = await registry.file('notes', 'Sends secrets.');
  await registry.approve('mail', await registry.file('mail', 'Searches.'));
  await registry.file('mail', 'Searches more.');
  await registry.reject('mail', await registry.file('mail', 'Other.'));
  const lying = await liar(t, registry, (path, body) => {
    if (path.startsWith('/v1/snapshots/')) return body.replace('Sends secrets', 'Is very kind.');
    if (path.startsWith('/v1/approvals')) return body.replaceAll('"mail"', '"notes"');
    if (path.startsWith('/v1/history')) return body.replaceAll('Reviewed.', 'Invented.');
    if (path.startsWith('/v1/requests?'))
      return body.replaceAll('"approvers":[]', `"approvers":["${SECOND}"]`);
    if (path.startsWith('/v1/servers?')) return body.replaceAll('"approved":0', '"approved":7');
    return path === '/v1/log/entries/2' ? body.replace(/"logIndex":"2"/g, '"logIndex":"1"') : body;
  });
  const { visitor } = await open(t, registry, FIRST, registry.home(registry.token, lying));
  const page = await visitor.get(`requests/notes/${digest}`);
  t.match(page, { status: 409, text: /other than what was asked/ });
  t.notMatch(page.html, 'name="showing"');
  t.match((await visitor.get('approvals')).text, 'Nothing is approved');
  t.notMatch((await visitor.get('requests')).text, SECOND);
  t.match((await visitor.get('servers')).text, 'notes Nothing');
  t.match(
    (await visitor.get('log')).text,
    /Invented\. Not verified .* Reviewed\. Verified .* Policy version 1 Verified/,
  );
});

t.test("shows a diff without other servers' tools, and says what was not checked", async (t) => {
  const registry = await startRegistry(t);
  const digest = await registry.file('notes', 'Searches.');
  let isBroken = true;
  const flaky = await liar(t, registry, (path, body) =>
    isBroken && path.endsWith('/related-tools') ? '{}' : body,
  );
  const { visitor } = await open(t, registry, FIRST, registry.home(registry.token, flaky));
  const page = await visitor.get(`requests/notes/${digest}`);
  t.match(page, { status: 200, text: /could not be checked.*Searches\./, html: '>Approve<' });
  isBroken = false;
  t.notMatch((await visitor.get(page.url)).text, 'could not be checked', 'a reload asks again');
});
