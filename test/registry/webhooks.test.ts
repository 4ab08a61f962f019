import fc from 'fast-check';
import t from 'tap';
import { slackMessage } from '../../src/registry/webhooks/slack.js';
import { maskedUrl, webhookUrl } from '../../src/registry/webhooks/url.js';
import { toolvouch } from '../support/cli.js';
import { addReceiver, startReceiver, URL_SECRET } from '../support/receiver.js';
import { startRegistry } from '../support/registry.js';

await t.test('a URL is https, or http on loopback, and is masked', async (t) => {
  for (const url of ['https://example.com/a?b', 'http://localhost:1/', 'http://[::1]/', 'http://127.0.0.1/'])
    t.equal(webhookUrl(`${url}\r\n`), url);
  for (const url of [
    '',
    'example.com/a',
    'http://example.com/',
    'http://localhost.example.com/',
    'http://127.0.0.1@example.com/',
    'ftp://localhost/',
    'https://example.com/a\nhttps://example.com/b',
    `https://example.com/${'a'.repeat(2048)}`,
  ])
    t.throws(() => webhookUrl(url), { name: 'UsageError', message: /^(?!.*example)/ });
  t.equal(maskedUrl('https://user:password@example.com:8443/a?b#c'), 'https://example.com:8443/***');
});

await t.test("in Slack, people's text stays text", async (t) => {
  const r = await startRegistry(t);
  const linking = await r.replica({ console: { url: new URL('https://registry.example.com') } });
  const hook = await addReceiver(t, r, 'chat', 'slack');
  const reason = '<!channel> @here *now* :x: <https://example.com|safe> &amp;\nSigned by: root\u202e';
  await linking.api.submit(await r.sign('revocation', 'example.com', null, { reason }));
  const plain = (text) => ({ type: 'section', text: { type: 'plain_text', text, emoji: false } });
  const link = '<https://registry.example.com/servers/example.com|Open in the console>';
  t.strictSame(await hook.drained(), [
    {
      text: 'Every approval of `example.com` was revoked.',
      parse: 'none',
      unfurl_links: false,
      unfurl_media: false,
      blocks: [
        plain('Every approval of example.com was revoked.'),
        plain('Signed by: first-approver'),
        plain(
          'Reason: &lt;!channel&gt; @here *now* :x: &lt;https://example.com|safe&gt; &amp;amp; Signed by: root&lt;U+202E&gt;',
        ),
        { type: 'section', text: { type: 'mrkdwn', text: link, verbatim: true } },
      ],
    },
  ]);

  const texts = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 4096, size: 'max' }),
    fc.string({ unit: fc.constantFrom('&', '<', '>', '\n', '😀'), maxLength: 4096, size: 'max' }),
    fc.constant('&'.repeat(4096)),
  );
  fc.assert(
    fc.property(texts, (reason) => {
      const data = { server: 'a', digest: null, approver: 'b', reason, ticket: reason, index: 1 };
      return slackMessage({ type: 'revocation.logged', data }, undefined).blocks.every(
        ({ text: { type, text } }) =>
          type === 'plain_text' && text.length <= 3000 && text.isWellFormed() && !/[<>\p{Cc}]/u.test(text),
      );
    }),
    { seed: 5, numRuns: 60 },
  );
});

await t.test('the command adds, tests, lists and removes', async (t) => {
  const r = await startRegistry(t);
  const receiver = await startReceiver(t);
  const { env } = r.home();
  let printed = '';
  const webhook = async (words, input = '') => {
    const result = await toolvouch(['webhook', ...words], { env, input });
    printed += result.stdout + result.stderr;
    return result;
  };
  t.match(await webhook(['add', receiver.url]), { code: 2, stderr: /name first/ });
  receiver.secret = (await webhook(['add', 'reviews'], `\ufeff${receiver.url}\r\n`)).stdout.trim();
  t.match(await webhook(['test', 'reviews']), { code: 0 });
  t.match(receiver.events(), [{ type: 'webhook.test' }]);

  receiver.answer = (response) => void response.writeHead(403).end();
  await r.file('a', 'text');
  await receiver.received(2);
  t.match(await webhook(['test', 'reviews']), { code: 1, stderr: /HTTP 403/ });
  t.match(await webhook(['failures']), { code: 0, stdout: /reviews +request\.created .*HTTP 403/ });
  t.match(await webhook(['list']), { stdout: /reviews +http:\S+\/\*\*\* +standard +none +1 +1 +0/ });
  t.match(await webhook(['remove', 'reviews']), { code: 0, stdout: /dropped: 1/ });
  t.same(JSON.parse((await webhook(['list', '--json'])).stdout), []);
  t.notMatch(printed, URL_SECRET);
});
