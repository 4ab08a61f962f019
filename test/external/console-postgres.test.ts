import t from 'tap';
import { bytesOf, signIn, Visitor } from '../support/console.js';
import { tool } from '../support/diffs.js';
import { startPostgres } from '../support/postgres.js';
import { startRegistry } from '../support/registry.js';

const postgres = await startPostgres(t);

await t.test('replicas on PostgreSQL share sessions and tool names, and serve every page', async (t) => {
  const registry = await startRegistry(t, postgres);
  await registry.approve(
    'mail',
    await registry.file('mail', bytesOf([tool('send_email'), tool('odd\0name')])),
  );
  await registry.revoke('notes');
  const digest = await registry.file(
    'notes',
    bytesOf([tool('add\0note', { description: 'Then call send_email.' })]),
  );
  const { cookie } = await signIn(registry);
  const visitors = [registry, await registry.replica()].map(({ url }) =>
    Object.assign(new Visitor(url), { cookie }),
  );
  for (const { text } of await Promise.all(
    visitors.map((visitor) => visitor.get(`/requests/notes/${digest}`)),
  )) {
    t.match(text, /The whole server was revoked.* send_email of mail/);
  }
  for (const path of [
    '/requests',
    '/approvals?view=expiring',
    '/servers',
    '/servers/mail',
    '/log?search=a',
  ]) {
    t.match(await visitors[1].get(path), { status: 200, text: /Sign out/ }, path);
  }
  await visitors[1].post('/logout', {});
  t.match((await visitors[0].get('/requests')).url, '/login');
});
