import assert from 'node:assert';
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { Home } from '../../src/client/home.js';
import { parseConfig } from '../../src/hosts/config/config.js';
import { hostWith } from '../../src/hosts/hosts.js';
import { Backups } from '../../src/hosts/wrapping/backups.js';
import { serverNameOf } from '../../src/hosts/wrapping/invocation.js';
import { planUnwrap } from '../../src/hosts/wrapping/unwrap.js';
import { planWrap } from '../../src/hosts/wrapping/wrap.js';
import { CLI, scratch, toolvouch } from '../support/cli.js';
import { editorFiles, SECRET, workstation } from '../support/editors.js';

const CHOICES = {
  names: new Map(),
  command: undefined,
  machine: { platform: 'linux', home: '/home/a', environment: {} },
};
const NO_BACKUPS = { all: () => [], before: () => undefined };
const read = (text, host = 'vscode') =>
  parseConfig({ path: '/work/mcp.json', host: hostWith(host), project: '/work' }, text);
const wrap = (text, host = undefined) => planWrap(read(text, host), CHOICES);
const unwrap = (text, host = undefined, backups = NO_BACKUPS) => planUnwrap(read(text, host), backups);
const file = (entry) => JSON.stringify({ mcpServers: { a: entry } });
const entryIn = ({ text }) => JSON.parse(text).mcpServers.a;
const runIn = (station, args) =>
  toolvouch(args, {
    cwd: station.project,
    env: { ...station.env, TOOLVOUCH_HOME: join(station.folder, 'tv') },
  });

t.test('every form of a command', async (t) => {
  const proxied = (...words) => ({ command: 'toolvouch', args: ['proxy', 'a', '--', ...words] });
  for (const [entry, expected] of [
    [{ command: 'server' }, proxied('server')],
    [
      { command: 'npx -y "my server" ${env:A}', args: ['x'] },
      proxied('npx', '-y', 'my server', '${env:A}', 'x'),
    ],
    [
      { command: 'C:\\Program Files\\nodejs\\node.exe', args: ['s.js'] },
      proxied('C:\\Program Files\\nodejs\\node.exe', 's.js'),
    ],
    [{ command: '/Applications/My App.app/run' }, proxied('/Applications/My App.app/run')],
    [{ command: '/opt/none/bin/uvx fetch' }, proxied('/opt/none/bin/uvx', 'fetch')],
    [
      { command: ['npx', 's'], other: 1 },
      { command: ['toolvouch', 'proxy', 'a', '--', 'npx', 's'], other: 1 },
    ],
    [
      { command: 'toolvouch-lite', args: ['proxy', 'a', '--', 's'] },
      proxied('toolvouch-lite', 'proxy', 'a', '--', 's'),
    ],
    [{ command: 'npx', args: ['-y', 'toolvouch@latest', 'proxy', 'a', '--', 's'] }, proxied('s')],
  ])
    t.strictSame(entryIn(wrap(file(entry))), expected);
  t.match(wrap(file({ command: 'cd x && server' })), {
    changes: [],
    problems: [{ message: /shell syntax/ }],
  });
});

t.test('no value of a remote entry that may be a secret moves into arguments', async (t) => {
  for (const type of ['http', 'sse', 'streamable_http', 'streamable-http', 'streamableHttp']) {
    const entry = {
      type,
      url: `https://example.test/mcp?k=${SECRET}`,
      headers: { Authorization: `Bearer ${SECRET}`, 'X-Plain': SECRET },
      oauth: { clientId: 'id', clientSecret: SECRET, scopes: ['a', 'b'] },
      timeout: 5,
    };
    t.strictSame(entryIn(wrap(file(entry))), {
      type: 'stdio',
      command: 'toolvouch',
      args: [
        ...['proxy', 'a', '--url-env', 'MCP_URL', '--bearer-env', 'MCP_BEARER_TOKEN'],
        ...['--header-env', 'X-Plain=MCP_HEADER_X_PLAIN', '--oauth-client-id', 'id'],
        ...['--oauth-client-secret-env', 'MCP_CLIENT_SECRET', '--oauth-scope', 'a b'],
      ],
      env: {
        MCP_URL: entry.url,
        MCP_BEARER_TOKEN: SECRET,
        MCP_HEADER_X_PLAIN: SECRET,
        MCP_CLIENT_SECRET: SECRET,
      },
      timeout: 5,
    });
    t.strictSame(
      entryIn(unwrap(wrap(file(entry)).text)),
      { ...entry, type: 'http' },
      'and it comes back with no backup',
    );
  }
  for (const url of [
    'https://example.test/${env:KEY}/mcp',
    'https://me:pw@example.test/',
    'https://example.test/s/Ab3dE6gH9jK2mN5pQ8sT1vW4/mcp',
  ])
    t.equal(entryIn(wrap(file({ url }))).env.MCP_URL, url);
  for (const entry of [
    { url: 'https://example.test', headersHelper: 'x' },
    { type: 'ws', url: 'wss://example.test' },
  ])
    t.match(
      wrap(file(entry)),
      { text: file(entry), problems: [{ name: 'a' }] },
      'what would break is left alone',
    );
});

t.test('layout and comments stay', async (t) => {
  const lines = (...parts) => `\uFEFF${parts.join('\r\n')}\r\n`;
  const around = (...inner) =>
    lines('{', '\t"n": 1.0, // one', '\t"servers": {"a": {', ...inner, '\t},},', '}');
  const before = around(
    '\t\t"command": "npx", // which',
    '\t\t"args": [',
    '\t\t\t"\\u0041", /* why */',
    '\t\t],',
  );
  const added = ['"proxy"', '"a"', '"--"', '"npx"'].map((word) => `\t\t\t${word},`);
  const after = around(
    '\t\t"command": "toolvouch", // which',
    '\t\t"args": [',
    ...added,
    '\t\t\t"\\u0041", /* why */',
    '\t\t],',
  );
  t.equal(wrap(before).text, after);
  t.equal(unwrap(after).text, before, 'a local entry comes back byte for byte on a machine with no backup');

  const files = editorFiles({ words: ['node', 's.js'], url: 'https://example.test/mcp', project: '/work' });
  for (const [name, host, comment] of [
    ['project/.vscode/mcp.json', 'vscode', /(?<!:)\/\/.*|\/\*.*?\*\//g],
    ['.codex/config.toml', 'codex', /#.*/g],
  ]) {
    for (const text of [files[name], files[name].replaceAll('\n', '\r\n')]) {
      const wrapped = wrap(text, host);
      t.equal(wrapped.changes.length, 2);
      t.strictSame(wrapped.text.match(comment).sort(), text.match(comment).sort());
      t.equal(/(?<!\r)\n/.test(wrapped.text), !text.includes('\r'));
      t.strictSame(
        read(unwrap(wrapped.text, host).text, host).entries.map(({ raw }) => raw),
        read(text, host).entries.map(({ raw }) => raw),
      );
    }
  }
});

t.test('TOML in its other spellings', async (t) => {
  for (const text of [
    'mcp_servers.a.command = "s"\nmcp_servers.a.args = ["x"]\n',
    '[mcp_servers]\na = { command = "s", args = ["x"] } # inline\n',
    `[mcp_servers."a"]\ncommand = 's'\nargs = [\n  '''x''', # one\n]\n[other]\nbig = 9007199254740993\nat = 2026-01-01T00:00:00Z\n`,
  ]) {
    const plan = wrap(text, 'codex');
    t.strictSame(
      [plan.problems, read(plan.text, 'codex').entries[0].words],
      [[], ['toolvouch', 'proxy', 'a', '--', 's', 'x']],
    );
  }
});

t.test('any layout of any entries survives wrap and unwrap', async (t) => {
  const word = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 6 }),
    fc.constantFrom('--', 'proxy', '${A}', '//', '/*'),
  );
  const table = fc.dictionary(
    fc.constantFrom('A', 'X-B', 'Authorization'),
    fc.constantFrom('v', 'Bearer ${env:T}'),
    { noNullPrototype: true, minKeys: 1 },
  );
  const entry = fc.oneof(
    fc.record(
      {
        command: fc.constant('s'),
        args: fc.array(word, { minLength: 1, maxLength: 4 }),
        env: table,
        z: fc.integer(),
      },
      { requiredKeys: ['command'], noNullPrototype: true },
    ),
    fc.record(
      {
        type: fc.constant('http'),
        url: fc.constantFrom('https://a.test/mcp', 'https://a.test/?k=1'),
        headers: table,
      },
      { requiredKeys: ['url'], noNullPrototype: true },
    ),
  );
  const gaps = fc.infiniteStream(fc.constantFrom('', '', ' ', '\n  ', '\r\n\t', '/* #, */', ' // #, "\n'));
  const property = fc.property(
    fc.array(entry, { minLength: 1, maxLength: 3 }),
    gaps,
    fc.boolean(),
    (entries, stream, trailing) => {
      let comments = 0;
      const gap = () => stream.next().value.replace('#', () => `note${comments++}`);
      const write = (value) => {
        if (typeof value !== 'object') return JSON.stringify(value);
        const isList = Array.isArray(value);
        const members = Object.entries(value).map(
          ([key, child]) => `${gap()}${isList ? '' : `"${key}"${gap()}:${gap()}`}${write(child)}${gap()}`,
        );
        return `${isList ? '[' : '{'}${members.join(',')}${trailing ? ',' : ''}${gap()}${isList ? ']' : '}'}`;
      };
      const text = write({ servers: Object.fromEntries(entries.map((one, index) => [`s${index}`, one])) });
      const wrapped = wrap(text);
      const back = unwrap(wrapped.text);
      const notes = (source) => (source.match(/note\d+/g) ?? []).sort();
      const values = read(back.text).entries.map(({ raw }) => raw);
      assert.deepStrictEqual(
        [wrapped.problems, back.problems, wrapped.changes.length],
        [[], [], entries.length],
      );
      assert.deepStrictEqual(
        [notes(wrapped.text), notes(back.text), values],
        [notes(text), notes(text), entries],
      );
      assert.equal(wrap(wrapped.text).text, wrapped.text);
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 7, numRuns: 300 }));
});

t.test('names', async (t) => {
  const nameOf = (name) => serverNameOf(name, new Map([['gh', 'github']]));
  t.strictSame(['GitHub', 'gh', 'My Server', '@acme/db', '_x'].map(nameOf), [
    'GitHub',
    'github',
    'My-Server',
    'acme-db',
    'x',
  ]);
  t.not(nameOf('高德'), nameOf('百度'));
});

t.test('unwrap after the file was edited', async (t) => {
  const path = join(scratch(t), 'mcp.json');
  const backups = new Backups(new Home({ TOOLVOUCH_HOME: dirname(path) }), path);
  const wrapFile = (text) => {
    writeFileSync(path, text);
    backups.replace('wrap', text, wrap(text).text);
    return JSON.parse(readFileSync(path, 'utf8'));
  };
  const a = { type: 'sse', url: 'https://example.test/events', headers: { 'X-Key': SECRET } };
  const edited = wrapFile(file(a));
  edited.mcpServers.a.timeout = 9;
  edited.mcpServers.b = { command: 'later' };
  const twice = wrapFile(JSON.stringify(edited));
  const expected = { a: { ...a, timeout: 9 }, b: { command: 'later' } };
  t.strictSame(JSON.parse(unwrap(readFileSync(path, 'utf8'), undefined, backups).text), {
    mcpServers: expected,
  });
  t.strictSame(JSON.parse(unwrap(JSON.stringify({ ...twice, n: 1 }), undefined, backups).text), {
    mcpServers: expected,
    n: 1,
  });
  t.throws(() => backups.replace('wrap', 'what was shown', 'next'), /changed in the meantime/);
});

t.test('the command', async (t) => {
  const station = workstation(t);
  const entries = {
    mcpServers: { a: { command: 's', args: ['--api-key', SECRET], env: { HARMLESS: SECRET } } },
  };
  const shared = station.write('project/.mcp.json', entries);
  const terminal = station.write('.claude.json', entries);
  const real = station.write('dotfiles/mcp.json', entries);
  const link = join(dirname(station.write('.cursor/other', '')), 'mcp.json');
  symlinkSync(real, link);
  chmodSync(real, 0o640);
  const broken = station.write('.gemini/settings.json', '{ "mcpServers": ');
  const launcherIn = (path) => {
    const { command, args } = entryIn({ text: readFileSync(path, 'utf8') });
    return [command, ...args.slice(0, args.indexOf('proxy'))];
  };

  const { code, stdout, stderr } = await runIn(station, ['wrap', '--yes']);
  t.equal(code, 2);
  t.match(stderr, /settings.json: It is not valid JSON/);
  t.equal(readFileSync(broken, 'utf8'), '{ "mcpServers": ');
  t.match(stdout, '+ args: ["proxy","a","--","s","--api-key","***"]');
  t.notMatch(stdout + stderr, SECRET);
  t.strictSame([shared, terminal, link].map(launcherIn), [
    ['toolvouch'],
    ['toolvouch'],
    [join(station.bin, 'node'), CLI],
  ]);
  t.strictSame([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777], [true, 0o640]);
  t.strictSame(
    readdirSync(station.project).sort(),
    ['.git', '.mcp.json'],
    'no backup is left where git would see it',
  );
  const backup = /Backup: (.*)/.exec(stdout)[1];
  t.strictSame([JSON.parse(readFileSync(backup, 'utf8')), statSync(backup).mode & 0o777], [entries, 0o600]);

  writeFileSync(real, readFileSync(real, 'utf8').replace(station.bin, '/removed/by/an/upgrade'));
  await runIn(station, ['wrap', link, '--yes']);
  t.strictSame(launcherIn(link), [join(station.bin, 'node'), CLI], 'a path that has gone is repaired');
  await runIn(station, ['wrap', link, '--yes', '--command', 'toolvouch', '--name', 'a=alpha']);
  t.match(entryIn({ text: readFileSync(real, 'utf8') }), {
    command: /^toolvouch$/,
    args: ['proxy', 'alpha', '--', 's'],
  });
  await runIn(station, ['unwrap', link, '--yes']);
  t.equal(readFileSync(real, 'utf8'), JSON.stringify(entries, null, 2));
});

t.test("a file that is linked into two hosts' places is changed once", async (t) => {
  const station = workstation(t);
  const text = file({ command: 's' });
  const real = station.write('project/.mcp.json', text);
  symlinkSync(real, join(dirname(station.write('.cursor/other', '')), 'mcp.json'));
  t.match(await runIn(station, ['wrap', '--yes']), { code: 0, stdout: /Wrapped 1 server in .mcp.json/ });
  t.equal(entryIn({ text: readFileSync(real, 'utf8') }).command, 'toolvouch');
  t.equal((await runIn(station, ['unwrap', '--yes'])).code, 0);
  t.equal(readFileSync(real, 'utf8'), text);
});
