import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { scratch } from '../support/cli.js';
import { connect } from '../support/http.js';
import { BROWSER, startProtectedServer } from '../support/oauth.js';

process.env.BROWSER = BROWSER;
delete process.env.NODE_OPTIONS;

const savedFile = (folder) =>
  join(
    folder,
    readdirSync(folder).find((name) => name.endsWith('.json')),
  );
const pingAll = (peers) => Promise.all(peers.map((peer) => peer.ask('ping')));

t.test('four connections share one sign-in, and each refresh', async (t) => {
  const server = await startProtectedServer(t);
  const folder = join(scratch(t), 'oauth');
  const four = () => Array.from({ length: 4 }, () => connect(t, { url: server.url, oauth: { folder } }));
  const peers = four();
  await pingAll([...peers, ...peers]);
  t.same(server.counts, { registrations: 1, signIns: 1, refreshes: 0 });
  t.equal(statSync(folder).mode & 0o777, 0o700);
  t.equal(statSync(savedFile(folder)).mode & 0o777, 0o600);

  server.tokens.clear();
  await pingAll(peers);
  t.same(server.counts, { registrations: 1, signIns: 1, refreshes: 1 }, 'a rejected token is refreshed');

  const { grant } = JSON.parse(readFileSync(savedFile(folder), 'utf8'));
  writeFileSync(savedFile(folder), JSON.stringify({ grant: { ...grant, refreshAt: 1 } }));
  await pingAll(four());
  t.same(server.counts, { registrations: 1, signIns: 1, refreshes: 2 }, 'so is one that is about to expire');

  server.tokens.clear();
  server.isDown = true;
  await t.rejects(pingAll(four().slice(0, 1)), /Try again later/);
  server.isDown = false;
  await pingAll(four());
  t.same(server.counts, { registrations: 1, signIns: 1, refreshes: 3 }, 'an outage loses no grant');

  await server.revoke();
  await pingAll(four());
  t.equal(server.counts.signIns, 2, 'an ended grant needs a person');
});

t.test('a token goes only to the URL that it was given for', async (t) => {
  const server = await startProtectedServer(t);
  const oauth = { folder: scratch(t) };
  await connect(t, { url: server.url, oauth }).ask('ping');
  await t.rejects(connect(t, { url: `${server.url}-other`, oauth }).ask('ping'), /meant for another server/);
  await t.rejects(
    connect(t, { url: server.url, oauth, headers: { Authorization: 'Bearer mine' } }).ask('ping'),
    /HTTP 401/,
  );
  t.equal(server.counts.signIns, 1);
});

t.test('when a refreshed token is refused too, a person signs in', async (t) => {
  const server = await startProtectedServer(t);
  const peer = connect(t, { url: server.url, oauth: { folder: scratch(t) } });
  await peer.ask('ping');
  server.refusedGrant = [...server.tokens.values()][0].grantId;
  await peer.ask('ping');
  t.same(server.counts, { registrations: 2, signIns: 2, refreshes: 1 });
});

t.test('a wider scope is asked for, and keeps the old one', async (t) => {
  const server = await startProtectedServer(t);
  const peer = connect(t, { url: server.url, oauth: { folder: scratch(t) } });
  for (const scope of ['read', 'write', 'read']) await peer.ask('tools/call', { scope });
  t.equal(server.counts.signIns, 2);
});

t.test('a pre-registered client, where open registration is refused', async (t) => {
  const client = {
    client_id: 'desk',
    client_secret: 'a-secret',
    application_type: 'native',
    redirect_uris: ['http://127.0.0.1/callback'],
    grant_types: ['authorization_code', 'refresh_token'],
  };
  const server = await startProtectedServer(t, { registration: false, clients: [client] });
  const folder = scratch(t);
  const ping = (more = {}) => connect(t, { url: server.url, oauth: { folder, ...more } }).ask('ping');
  await t.rejects(ping(), /--oauth-client-id/);
  await ping({ clientId: 'desk', clientSecret: 'a-secret' });
  await server.revoke();
  await t.resolves(ping(), 'the client is remembered');

  await server.revoke();
  const { grant } = JSON.parse(readFileSync(savedFile(folder), 'utf8'));
  writeFileSync(
    savedFile(folder),
    JSON.stringify({ grant: { ...grant, issuer: `${grant.issuer}/earlier` } }),
  );
  await t.rejects(ping(), /another authorization server/, 'its secret follows no server to a new issuer');
});

t.test('a person who declines is asked once', async (t) => {
  const server = await startProtectedServer(t);
  server.declines = true;
  const oauth = { folder: scratch(t) };
  const peers = Array.from({ length: 4 }, () => connect(t, { url: server.url, oauth }));
  await Promise.all(peers.map((peer) => t.rejects(peer.ask('ping'), /toolvouch login/)));
  for (const peer of peers) await t.rejects(peer.ask('ping'), /toolvouch login/);
  t.equal(server.counts.signIns, 1);
});
