import fc from 'fast-check';
import t from 'tap';
import { describeLaunch, namesLaunch } from '../../src/snapshot/launch.js';
import { findSecrets, secretValuesOf } from '../../src/snapshot/secrets.js';
import { fill } from '../../src/snapshot/slots.js';
import { machine } from '../support/scripted.js';

const context = {
  home: '/home/first-user',
  secrets: ['from-the-environment'],
  paths: ['/home/first-user/notes'],
};
const launchOf = (words) =>
  typeof words === 'string' ? { url: words } : { command: words[0], args: words.slice(1) };
const describe = (words) => describeLaunch(launchOf(words), context);
const names = (approved, actual, on = machine()) => namesLaunch(describe(approved), launchOf(actual), on);

t.test('a secret becomes a slot that another secret fills', async (t) => {
  const launches = [
    (s) => ['server', '--api-key', s],
    (s) => ['server', `--accessToken=${s}`],
    (s) => ['docker', 'run', '-e', `GITHUB_PERSONAL_ACCESS_TOKEN=${s}`, 'image:1'],
    (s) => ['server', `postgres://admin:${s}@db.test:5432/app`],
    (s) => ['server', '--header', `Authorization: Bearer ${s}`],
    (s) => ['server', '--header', `X-API-Key:${s}`],
    (s) => ['server', '--config', `{"region":"eu","apiKey":"${s}"}`],
    (s) => ['server', `Server=db;Password=${s};Pooling=true`],
    (s) => ['sh', '-c', `API_TOKEN=${s} server --port 1`],
    (s) => ['sh', '-c', `server --token ${s}`],
    (s) => ['docker', 'run', '-e', `PGPASSWORD=${s}`, 'image:1'],
    (s) => ['server', '--authtoken', s],
    (s) => ['server', '--auth', s],
    (s) => ['server', '--header', `apikey: ${s}`],
    (s) => ['server', '-H', `X-Auth: ${s}`],
    (s) => ['server', '--dsn', `root:${s}@tcp(db)/app`],
    (s) => ['npx', 'bridge', `https://server.test/s/${s}${s}/mcp`],
    (s) => ['server', `--header=X-Auth: ${s}`],
    (s) => ['server', `--header=auth:${s}`],
    (s) => ['server', '-H', `auth: ${s}`],
    (s) => ['server', `X-Api-Key: ${s}`],
    (s) => ['server', `{"token":"${s}"}`],
    (s) => ['server', `a=b=token=${s}&c=d`],
    (s) => ['server', '--use', `ghp_${s}${s}`],
    (s) => `https://server.test/mcp?region=eu&api_key=${s}`,
    (s) => `https://user:${s}@server.test/mcp`,
    (s) => `https://server.test/s/${s}${s}/mcp`,
  ];
  for (const launch of launches) {
    const text = JSON.stringify(describe(launch('S3cretValue1')));
    t.notMatch(text, 'S3cret');
    t.ok(names(launch('S3cretValue1'), launch('Another0Value')), text);
  }
  t.notMatch(JSON.stringify(describe(['server', '--x=from-the-environment'])), 'environment');
  t.notMatch(JSON.stringify(describe(['server', 'mysql://root:p@ss/w0rd@db.test/app'])), /@ss|w0rd/);
});

t.test('what is not a secret stays pinned', async (t) => {
  const launches = [
    ['npx', '--no-token', 'server@1.2.3'],
    ['server', '--token-file', '/etc/token', '--max-tokens', '5', '--token', '--verbose'],
    [
      'docker',
      'run',
      '-e',
      'API_TOKEN',
      'registry.test/key:latest',
      'pass:1.2',
      `image@sha256:${'a1'.repeat(32)}`,
    ],
    ['server', '--header', 'Authorization:${AUTH_HEADER}'],
    ['npx', 'sk-learn-documentation-server'],
    ['npx', '-y', 'hf-mcp-server-tools-v2', '--auth', 'oauth'],
    ['deno', 'run', `https://code.test/team/${'a1'.repeat(20)}/server.ts`],
    ['npx', `https://code.test/team/server/archive/${'a1'.repeat(20)}.tar.gz`],
    'https://server.test/v1/mcp?toolsets=all',
    'https://server.test/My-Project-2024-OAuth2Server/a-1-b-2-c-3-d-4-e-5-f/mcp',
    [
      'server',
      'REGION=eu',
      'TOKEN=',
      'registry.test/api-key:latest',
      '-H',
      'a=key:b',
      `out/${'a1'.repeat(12)}`,
    ],
    `https://server.test/${'a'.repeat(24)}/${'1'.repeat(24)}/${'a1'.repeat(12)}.json`,
  ];
  for (const launch of launches) t.same(describe(launch), launchOf(launch));
});

t.test('a slot holds one value, and cannot add an option, a host, a parameter or a command', async (t) => {
  const pairs = [
    [
      ['server', '--token', 'abc'],
      ['server', '--token', '--allow-all'],
    ],
    [
      ['server', '--token', 'abc'],
      ['server', '--token', 'abc', '--allow-all'],
    ],
    [
      ['sh', '-c', 'server --token abc'],
      ['sh', '-c', 'server --token abc;other'],
    ],
    [
      ['sh', '-c', 'TOKEN=abc server'],
      ['sh', '-c', 'TOKEN=abc other server'],
    ],
    [
      ['sh', '-c', 'TOKEN=abc server'],
      ['sh', '-c', 'TOKEN=$(other) server'],
    ],
    ['https://user:abc@server.test/mcp', 'https://user:1@other.test/@server.test/mcp'],
    ['https://server.test/mcp?key=abc', 'https://server.test/mcp?key=abc&admin=1'],
    [`https://server.test/s/${'a1'.repeat(12)}/mcp`, 'https://server.test/s/other/tenant/mcp'],
    ...[
      ['sh', '-c', 'TOKEN=', 'abc', 'abc;other'],
      ['sh', '-c', '', 'from-the-environment', 'one; other'],
      ['sh', '-c', 'fetch https://server.test/?key=', 'abc', 'abc/other'],
      ['run', '--line', 'server --token ', 'abc', '$(other)'],
    ].map(([command, option, start, ...ends]) => ends.map((end) => [command, option, start + end])),
    ...['', 'a='].flatMap((start) =>
      [';b', 'from-the-environment'].map((end) =>
        ['from-the-environment', 'x;admin=1'].map((secret) => ['server', start + secret + end]),
      ),
    ),
    [`https://server.test/s/${'a1'.repeat(12)}/mcp`, 'https://server.test/s/../mcp'],
    ['https://server.test/mcp', ['https://server.test/mcp']],
  ];
  for (const [approved, actual] of pairs) {
    t.ok(names(approved, approved));
    t.notOk(names(approved, actual), String(actual));
  }
});

t.test('a path under home stays pinned below it, unless the requester lets it vary', async (t) => {
  const first = [
    '/home/first-user/bin/node',
    '/home/first-user/server',
    '/home/first-user/plugin.js',
    '/home/first-user/notes',
  ];
  t.same(describe(first), launchOf(['⟦home⟧/bin/node', '⟦home⟧/server', '⟦home⟧/plugin.js', '⟦path⟧']));
  const on = machine({ home: '/Users/second' });
  const second = [
    '/Users/second/bin/node',
    '/Users/second/server',
    '/Users/second/plugin.js',
    '/data/any folder',
  ];
  t.ok(names(first, second, on));
  t.notOk(names(first, second.with(1, '/tmp/server'), on));
  t.notOk(names(first, second.with(3, '--all'), on));
});

t.test('a password with punctuation fills its own slot', async (t) => {
  for (const launch of [
    ['server', 'postgres://admin:p@$$(w0rd)!@db.test/app'],
    ['server', '--password', 'p@$$ "w0rd";'],
    ['server', 'PASSWORD=p@$$ "w0rd";'],
    ['sh', '-c', 'server --token w0rd/a:b'],
    ['server', '--header', 'Authorization: Basic w0rd/+=='],
    'https://server.test/mcp?sig=w0rd/+==&v=1',
  ]) {
    t.notMatch(JSON.stringify(describe(launch)), 'w0rd');
    t.ok(names(launch, launch));
  }
});

t.test('any launch is its template with the secrets and the home put back', async (t) => {
  const piece = fc.constantFrom(
    '--token',
    'key',
    '=',
    ':',
    ' ',
    '"',
    'https://',
    '@',
    '/',
    '/home/first-user',
    '⟦',
    'home⟧',
    '$',
    '-',
    'a1',
    'é',
    '\n',
    '-c',
    '?',
  );
  const word = fc.array(piece, { maxLength: 7 }).map((pieces) => pieces.join(''));
  const roundTrips = (words) => {
    const secrets = words.flatMap((text, index) =>
      findSecrets(text, words[index - 1] ?? '', []).map(({ start, end }) => text.slice(start, end)),
    );
    const isNamed = secrets.length > 0 || names(words, words);
    const values = { get: (name) => (name === 'home' ? context.home : secrets.shift()) };
    return isNamed && JSON.stringify(fill(describe(words), values)) === JSON.stringify(launchOf(words));
  };
  t.doesNotThrow(() =>
    fc.assert(fc.property(fc.array(word, { minLength: 1, maxLength: 4 }), roundTrips), {
      seed: 3,
      numRuns: 10_000,
    }),
  );
});

t.test('the secrets of an environment are found by name and inside URLs', async (t) => {
  const environment = {
    PGPASSWORD: 'first-long-secret',
    DATABASE_URL: 'postgres://admin:second-long-secret@db.test/app',
    SSH_AUTH_SOCK: '/run/user/agent.sock',
    KEYBOARD_LAYOUT: 'international-english',
    SHORT_TOKEN: 'eleven-long',
    API_TOKEN: 'twelve-chars',
    SIGNING_KEY: '/etc/keys/signing.pem',
  };
  t.same(secretValuesOf(environment), ['first-long-secret', 'second-long-secret', 'twelve-chars']);
});

t.test('a long word of any shape is read', async (t) => {
  for (const unit of ['a1', 'a=', '://a:', 'sk-', 'a ', '--a ', '"a":']) {
    t.ok(describe(['server', `https://server.test/?q=${unit.repeat(32_000).slice(0, 32_000)}.x`]));
  }
});

t.test('a launch is limited in its words and their length', async (t) => {
  for (const launchOfSize of [
    (more) => Array(1024 + more).fill('a'),
    (more) => ['a'.repeat(32_768 + more)],
  ]) {
    t.ok(describe(launchOfSize(0)));
    t.throws(() => describe(launchOfSize(1)), /at most 1024 words of 32768 characters/);
  }
});

t.test('secrets that overlap are one slot, under the name of the first and longest', async (t) => {
  const found = (word, known) => findSecrets(word, '', known);
  t.same(found('abcdef x', ['x', 'cdef', 'abcd']), [
    { name: 'value', start: 0, end: 6 },
    { name: 'value', start: 7, end: 8 },
  ]);
  t.same(found('x;key=ab;cd', ['ab;cd']), [{ name: 'value', start: 6, end: 11 }]);
  t.same(describe('https://server.test/0f0e0d0c-0b0a-4908-8706-050403020100'), {
    url: 'https://server.test/⟦secret:token⟧',
  });
});

t.test('a key in a URL is a slot, in hex or with dashes', async (t) => {
  for (const key of ['a1'.repeat(12), 'Xk9_f2-LmQ8vB3-nR7tY_w1'])
    t.same(describe(`https://server.test/s/${key}/mcp`), { url: 'https://server.test/s/⟦secret:token⟧/mcp' });
});

t.test('the command is never any path, and an unknown home fills nothing', async (t) => {
  t.same(describe(['/home/first-user/notes']), launchOf(['⟦home⟧/notes']));
  const launch = launchOf(['/server']);
  t.same(describeLaunch(launch, { ...context, home: undefined }), launch);
  t.notOk(names(['/home/first-user/server'], ['/server'], machine({ home: '' })));
});
