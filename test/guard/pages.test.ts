// Lists and their pages, at each limit.
import t from 'tap';
import { MAX_CURSORS } from '../../src/client/guard/limits.js';
import { ServerError } from '../../src/mcp/exchange.js';
import { MAX_CURSOR_LENGTH, MAX_PAGES } from '../../src/mcp/limits.js';
import { entriesToItems, Lister } from '../../src/mcp/lists.js';
import { MAX_ITEMS, MAX_NAME_LENGTH, MAX_SNAPSHOT_BYTES } from '../../src/snapshot/limits.js';
import { approved } from '../support/scripted.js';

const INVALID = { code: 'invalid' };
const page = (names, nextCursor) => ({ tools: [...names].map((name) => ({ name })), nextCursor });

/** The names in a list whose pages are answered in turn. */
async function namesIn(pages, lister = new Lister('tool')) {
  let asked = 0;
  const items = await lister.list(async () => {
    const answer = pages[asked++] ?? new RangeError('One page too many was asked for.');
    if (answer instanceof Error) throw answer;
    return answer;
  });
  return items.map(({ name }) => name).join('');
}

t.test('an entry needs a usable name, and only a resource may be skipped for lack of one', async (t) => {
  t.equal(entriesToItems('tool', [{ name: 'a'.repeat(MAX_NAME_LENGTH) }]).length, 1);
  for (const name of ['', 5, '\ud800', 'a'.repeat(MAX_NAME_LENGTH + 1)]) {
    t.throws(() => entriesToItems('tool', [{ name }]), INVALID);
    t.same(entriesToItems('resource', [{ uri: name }, null]), []);
  }
  t.same(entriesToItems('resource', Array(MAX_ITEMS).fill(null)), []);
  t.throws(() => entriesToItems('resource', Array(MAX_ITEMS + 1).fill(null)), INVALID);
  await t.rejects(namesIn([{}]), { message: /holds no list/ });
});

t.test('only an unknown method on the first page is an empty list', async (t) => {
  const unknown = new ServerError({ code: -32601 });
  t.equal(await namesIn([unknown]), '');
  await t.rejects(namesIn([page('a', '1'), unknown]), ServerError);
});

t.test('a cursor is a short string that has not come before, on a limited number of pages', async (t) => {
  t.equal(await namesIn([page('a', 'c'.repeat(MAX_CURSOR_LENGTH)), page('b')]), 'ab');
  for (const cursor of [5, 'c'.repeat(MAX_CURSOR_LENGTH + 1)])
    await t.rejects(namesIn([page('a', cursor)]), INVALID);
  await t.rejects(namesIn([page('a', '1'), page('b', '1')]), INVALID);
  const leading = Array.from({ length: MAX_PAGES }, (_, index) => page('', String(index)));
  t.equal(await namesIn([...leading.slice(1), page('z')]), 'z');
  await t.rejects(namesIn([...leading, page('z')]), INVALID);
});

t.test('an empty cursor ends a list only if it brings nothing new', async (t) => {
  t.equal(await namesIn([page('a', ''), page('', '')]), 'a');
  t.equal(await namesIn([page('a', ''), page('b')]), 'ab');
  t.equal(await namesIn([page('ab', ''), page('a', '2'), page('c')]), 'abac');
  t.equal(await namesIn([page('', ''), page('', '2'), page('c')]), 'c');
  await t.rejects(namesIn([page('a', ''), page('b', '')]), INVALID);
});

t.test('an unchanged list is the same array, and a page less is a change', async (t) => {
  const lister = new Lister('tool');
  const list = () => lister.list(async () => page('a'));
  t.equal(await namesIn([page('a', '1'), page('b')], lister), 'ab');
  const items = await list();
  t.equal(items.length, 1);
  t.equal(await list(), items);
});

t.test('a change to an object that a server in this process has already sent is seen', async (t) => {
  const lister = new Lister('tool');
  const answer = page('a');
  await namesIn([answer], lister);
  answer.tools[0].name = 'b';
  t.equal(await namesIn([answer], lister), 'b');
});

t.test('a list is measured whole, pages that are unchanged included', async (t) => {
  const most = 'a'.repeat(MAX_ITEMS - 1);
  for (const [first, second] of [
    [most, 'bc'],
    [`${most}c`, 'b'],
  ]) {
    const lister = new Lister('tool');
    t.equal((await namesIn([page(most, '1'), page('b')], lister)).length, MAX_ITEMS);
    await t.rejects(namesIn([page(first, '1'), page(second)], lister), INVALID);
  }
});

t.test('a list may be as large as a snapshot', async (t) => {
  const ofSize = (bytes) => ({ tools: [{ name: 'a', x: 'x'.repeat(bytes - '{"name":"a","x":""}'.length) }] });
  t.equal(await namesIn([ofSize(MAX_SNAPSHOT_BYTES)]), 'a');
  await t.rejects(namesIn([ofSize(MAX_SNAPSHOT_BYTES + 1)]), INVALID);
});

t.test("a resource list is read a page at a time, with stand-ins for the server's cursors", async (t) => {
  const client = await approved(t, { terms: { allow: ['live-resources'], refresh: 3600 } });
  const { server } = client;
  const list = (cursor, uri, nextCursor) => {
    server.handlers['resources/list'] = () => ({ resources: [{ uri }], nextCursor });
    return client.ask('resources/list', { cursor });
  };
  const standIn = async (cursor) => (await list(undefined, 'a', cursor)).result.nextCursor;
  t.same((await list(await standIn(''), 'b')).result, { resources: [{ uri: 'b' }] });
  t.equal((await list(await standIn('same'), 'b', 'same')).refused, 'invalid');
  t.equal((await list(undefined, 'a', 'c'.repeat(MAX_CURSOR_LENGTH + 1))).refused, 'invalid');
  t.ok(await standIn('c'.repeat(MAX_CURSOR_LENGTH)));
  t.strictSame(server.last('resources/list').params, {});

  const standIns = [];
  while (standIns.length <= MAX_CURSORS) standIns.push(await standIn('more'));
  t.equal((await list(standIns[0], 'b')).error.code, -32602);
  t.ok((await list(standIns[1], 'b')).result);
});

t.test('an observer lists every resource that JSON can hold, and an unknown method lists none', async (t) => {
  const client = await approved(t);
  const { server } = client;
  client.approvals.observe();
  server.resources = [{ uri: 'docs://new' }, { uri: 'docs://odd', name: '\ud800' }];
  t.same((await client.ask('resources/list')).result.resources, [{ uri: 'docs://new' }]);
  server.fail('resources/list', { code: -32601 });
  t.same((await client.ask('resources/list')).result, { resources: [] });
});
