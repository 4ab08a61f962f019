import { promisify } from 'node:util';
import t from 'tap';
import { checkedUrl, lookupWithin, reachOfAddress } from '../../src/mcp/http/oauth/reach.js';
import { scratch, until } from '../support/cli.js';
import { connect, scripted, sendJson } from '../support/http.js';
import { BROWSER } from '../support/oauth.js';

process.env.BROWSER = BROWSER;
delete process.env.NODE_OPTIONS;
const HOSTILE = 'text-of-the-server';

t.test('how near an address is', async (t) => {
  const reaches = {
    public: ['203.0.113.7', '2001:db8::1'],
    private: ['10.0.0.1', '172.31.0.1', '192.168.1.1', 'fd00::1', '::ffff:10.0.0.1'],
    loopback: ['127.0.0.2', '::1', '::ffff:7f00:1'],
    never: ['169.254.1.1', '::ffff:169.254.1.1', '0.0.0.0', '::', 'fe80::1'],
  };
  for (const [reach, addresses] of Object.entries(reaches)) {
    for (const address of addresses) t.equal(reachOfAddress(address) ?? 'never', reach, address);
  }
});

t.test('a server names nothing nearer than itself', async (t) => {
  for (const url of ['https://10.0.0.1/', 'http://localhost/', 'https://0x7f.1/', 'https://[::1]/']) {
    t.throws(() => checkedUrl(url, 'public'), /network/, url);
    t.doesNotThrow(() => checkedUrl(url, 'loopback'));
  }
  t.doesNotThrow(() => checkedUrl('https://id.example.test/', 'public'));
  await t.rejects(promisify(lookupWithin('private'))('localhost', { all: true }), /network/);
  await t.resolves(promisify(lookupWithin('loopback'))('localhost', { all: true }));
});

/** Its own authorization server, as in revision 2025-03-26. It signs in anyone, at once. */
async function selfServing(
  t,
  { metadata = {}, answer = {}, token = { access_token: 'good', token_type: 'Bearer' } },
) {
  const server = await scripted(t, ({ path, headers, message }, response) => {
    const { origin } = server;
    const { pathname, searchParams: query } = new URL(path, origin);
    if (pathname === '/.well-known/oauth-authorization-server') {
      const endpoints = Object.fromEntries(
        ['authorization', 'token', 'registration'].map((name) => [`${name}_endpoint`, `${origin}/${name}`]),
      );
      sendJson(response, { issuer: origin, response_types_supported: ['code'], ...endpoints, ...metadata });
    } else if (pathname === '/registration') sendJson(response, { ...message, client_id: 'one' });
    else if (pathname === '/token') sendJson(response, token, token.error ? 400 : 200);
    else if (pathname === '/authorization') {
      const back = new URLSearchParams({ code: 'c', state: query.get('state'), ...answer });
      response.writeHead(302, { location: `${query.get('redirect_uri')}?${back}` }).end();
    } else if (headers.authorization === 'Bearer good')
      sendJson(response, { jsonrpc: '2.0', id: message.id, result: {} });
    else response.writeHead(pathname === '/mcp' ? 401 : 404).end();
  });
  const target = {
    url: `${server.url}?key=private`,
    headers: { 'x-key': 'private' },
    oauth: { folder: scratch(t) },
  };
  return { ...server, peer: connect(t, target) };
}

t.test("a sign-in gets neither the user's headers nor the URL's query", async (t) => {
  const { peer, seen } = await selfServing(t, {});
  const pinged = peer.ask('ping');
  await until(() => peer.connection.signingIn() !== undefined, 'the sign-in');
  await pinged;
  t.equal(peer.connection.signingIn(), undefined);
  t.notMatch(JSON.stringify(seen.filter(({ path }) => !path.startsWith('/mcp'))), 'private');
});

for (const [name, fault, message, reachesToken] of [
  ['a script for a page', { metadata: { authorization_endpoint: `javascript:${HOSTILE}` } }, /OAuth set-up/],
  ['a file for a page', { metadata: { authorization_endpoint: `file:///${HOSTILE}` } }, /https/],
  ['another issuer', { metadata: { issuer: `https://${HOSTILE}.test` } }, /claims to be another/],
  ['no S256', { metadata: { code_challenge_methods_supported: ['plain'] } }, /PKCE/],
  ['an answer from another issuer', { answer: { iss: `https://${HOSTILE}.test` } }, /not from/],
  ['no promised issuer', { metadata: { authorization_response_iss_parameter_supported: true } }, /not from/],
  ['a token error', { token: { error: 'invalid_grant', error_description: HOSTILE } }, /gave no token/, true],
  [
    'a token that does not work',
    { token: { access_token: HOSTILE, token_type: 'Bearer' } },
    /refuses the token/,
    true,
  ],
]) {
  t.test(`refuses ${name}`, async (t) => {
    const { peer, seen } = await selfServing(t, fault);
    const error = await peer.ask('ping').catch((error) => error);
    t.match(error.message, message);
    t.notMatch(error.message, HOSTILE);
    t.equal(seen.filter(({ path }) => path === '/token').length, reachesToken ? 1 : 0);
  });
}
