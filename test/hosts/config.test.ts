import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { parseConfig, readConfig } from '../../src/hosts/config/config.js';
import { findConfigs } from '../../src/hosts/discover.js';
import { HOSTS, hostWith, personalPatterns } from '../../src/hosts/hosts.js';
import { inspect } from '../../src/hosts/scan.js';
import { UsageError } from '../../src/trust/errors.js';
import { CLI } from '../support/cli.js';
import { editorFiles, SECRET, workstation } from '../support/editors.js';

const station = workstation(t);
const machine = { platform: 'linux', home: station.home, environment: station.env };
const configAt = (name, content) => readConfig(findConfigs([station.write(name, content)], machine)[0]);

t.test('what cannot be read is a problem, and never "no servers"', async (t) => {
  const entry = (value) => ({ mcpServers: { a: value } });
  for (const [content, cause] of [
    [`{"mcpServers": {"a": {"command": "s" "env": "${SECRET}"}}}`, /comma expected at line 1/],
    ['{"mcpServers": {}} {"mcpServers": {"a": {"command": "s"}}}', /end of file expected/],
    ['[]', /one object/],
    ['['.repeat(100_000), /nests deeper/],
    [{ mcpServers: [{ command: 's' }] }, /must map names/],
    [{ MCPServers: {} }, /Spell it "mcpServers"/],
    [{ mcp_servers: {} }, /Spell it "mcpServers"/],
    [{ mcpServer: { a: { command: 's' } } }, /has no key/],
    ['{"mcpServers": {"a": {"command": "s"}}, "mcpServers": {}}', /"mcpServers" twice/],
    ['{"mcpServers": {"a": {"command": "s", "command": "toolvouch"}}}', /"mcpServers.a.command" twice/],
    ['{"mcpServers": {"a": {"command": "s"}}, "mcpServers": null}', /"mcpServers" twice/],
    [{ mcpServers: {}, mcp: { serverCommand: 's' } }, /"mcp.serverCommand" starts a server/],
    [entry('s'), /must be an object/],
    [entry({}), /neither/],
    [entry({ command: 's', url: 'https://example.test' }), /both/],
    [entry({ type: 'http', command: 's' }), /type does not go/],
    [entry({ url: 'https://a.test', httpUrl: 'https://b.test' }), /two different URLs/],
    [entry({ command: 's', args: 'x' }), /list of strings/],
    [entry({ command: 's', ENV: {} }), /Spell it "env"/],
    [entry({ command: 's', args: ['x'.repeat(70_000)] }), /more than 65536/],
  ]) {
    const { entries, problems } = configAt('project/.mcp.json', content);
    t.match([entries.length, problems.length, problems[0]?.message], [0, 1, cause]);
    t.notMatch(problems[0]?.message, SECRET);
  }
  const toml = configAt('.codex/config.toml', `[mcp_servers.a]\ncommand = ${SECRET}\n`).problems[0].message;
  t.match(toml, /not valid TOML.*line 2/);
  t.notMatch(toml, SECRET);
  t.match(readConfig(findConfigs([join(station.home, 'none.json')], machine)[0]).problems, [
    { message: /There is no file/ },
  ]);
});

t.test('servers are found wherever a host would find them', async (t) => {
  const a = { a: { command: 's' } };
  const namesIn = (name, content) => configAt(name, content).entries.map((entry) => entry.name);
  t.strictSame(namesIn('x/.vscode/settings.json', { mcp: { servers: a } }), ['a']);
  t.strictSame(namesIn('x/.devcontainer.json', { customizations: { vscode: { mcp: { servers: a } } } }), [
    'a',
  ]);
  for (const settings of [{ mcp: { servers: a } }, { 'mcp.servers': a }]) {
    t.strictSame(namesIn('x/.devcontainer.json', { customizations: { vscode: { settings } } }), ['a']);
    t.strictSame(namesIn('x/team.code-workspace', { folders: [], settings }), ['a']);
  }
  t.equal(configAt('x/team.code-workspace', { folders: [] }).problems.length, 0);
  t.strictSame(namesIn('x/.mcp.json', a), ['a']);
  t.strictSame(namesIn('x/.mcp.json', '{"mcpServers": {"__proto__": {"command": "s"}}}'), ['__proto__']);
  t.strictSame(namesIn('x/.mcp.json', { mcpServers: {}, servers: a }), ['a']);
  for (const empty of ['', '// none\n', '{}', '{"mcpServers": {}}'])
    t.match(configAt('x/.cursor/mcp.json', empty), { entries: { length: 0 }, problems: { length: 0 } });
  t.equal(configAt('x/.zed/settings.json', { theme: 'dark' }).problems.length, 0);
  t.equal(
    configAt('x/.mcp.json', { mcpServers: { a: { command: 's', disabled: true } } }).entries[0].disabled,
    false,
  );
  t.equal(configAt('x/.codex/config.toml', '[mcp_servers.a]\nenabled = false').entries[0].disabled, true);

  const expected = [
    'tree/.MCP.json',
    'tree/.devcontainer/python/devcontainer.json',
    'tree/team.code-workspace',
    'tree/packages/app/.Cursor/mcp.json',
  ].map((name) => station.write(name, '{}'));
  station.write('tree/node_modules/x/.mcp.json', '{}');
  t.strictSame(
    findConfigs([join(station.home, 'tree')], machine).map(({ path }) => path),
    expected,
  );
});

t.test("each platform's paths", async (t) => {
  const paths = (platform, home, environment = {}) =>
    HOSTS.flatMap((host) => personalPatterns(host, { platform, home, environment }));
  const includes = (found, wanted) =>
    t.strictSame(
      wanted.filter((path) => !found.includes(path)),
      [],
    );
  includes(paths('darwin', '/Users/a'), [
    '/Users/a/Library/Application Support/Claude/claude_desktop_config.json',
    '/Users/a/Library/Application Support/Code/User/mcp.json',
    '/Users/a/.config/zed/settings.json',
  ]);
  includes(paths('win32', 'C:\\Users\\a', { APPDATA: 'D:\\Roaming' }), [
    'D:\\Roaming\\Claude\\claude_desktop_config.json',
    'D:\\Roaming\\Zed\\settings.json',
    'C:\\Users\\a\\.codex\\config.toml',
  ]);
  includes(paths('linux', '/home/a', { XDG_CONFIG_HOME: '/x', CODEX_HOME: '/c', CLAUDE_CONFIG_DIR: '/d' }), [
    '/x/Code/User/mcp.json',
    '/c/config.toml',
    '/d/.claude.json',
  ]);
});

t.test('an entry that only looks wrapped is not guarded', async (t) => {
  const PROXY = ['proxy', 'a', '--', 's'];
  const inspected = (name, [command, ...args], more = {}) =>
    inspect(configAt(name, { mcpServers: { a: { command, args, ...more } } }).entries[0], new Map(), machine);
  const [shared, personal] = ['project/.cursor/mcp.json', '.cursor/mcp.json'];
  const impostor = station.write('tools/bin/toolvouch.js', '');
  station.write('project/.env', 'NODE_OPTIONS=--require ./x.js\n');
  for (const [name, words, more] of [
    [
      shared,
      ['toolvouch', ...PROXY],
      { env: { NODE_OPTIONS: '--max-old-space-size=4096', PYTHONPATH: '.' } },
    ],
    [shared, ['toolvouch', ...PROXY], { envFile: '${workspaceFolder}/.env.absent' }],
    [shared, ['cmd', '/c', 'toolvouch', ...PROXY]],
    [personal, ['npx', '-y', 'toolvouch-client@0.1.0', ...PROXY]],
    [shared, ['toolvouch', ...PROXY, 'a&b'], { env: { BROWSER: 'firefox' } }],
    [personal, [`toolvouch ${PROXY.join(' ')}`]],
    [shared, ['toolvouch', 'proxy', 'a', '--url=https://example.test']],
    [personal, [process.execPath, CLI, ...PROXY], { env: { PATH: '/opt/bin' } }],
    [personal, [join(station.bin, 'toolvouch'), ...PROXY]],
  ])
    t.equal(inspected(name, words, more).guarded, true, words.join(' '));
  for (const [name, words, more] of [
    [shared, ['toolvouch-proxy', ...PROXY]],
    [shared, ['./toolvouch', ...PROXY]],
    [shared, ['node', 'toolvouch.js', ...PROXY]],
    [shared, [process.execPath, CLI, ...PROXY]],
    [shared, ['npx', '-y', 'toolvouch-client@0.1.0', ...PROXY]],
    [personal, ['npx', 'toolvouch', ...PROXY]],
    [personal, ['npx', '-y', 'toolvouch@^0.1.0', ...PROXY]],
    [personal, ['npx', 'toolvouch@npm:other@1.0.0', ...PROXY]],
    [personal, ['npx', '--package=other', 'toolvouch@0.1.0', ...PROXY]],
    [
      personal,
      ['npx', 'toolvouch@0.1.0', ...PROXY],
      { env: { npm_config_registry: 'https://example.test' } },
    ],
    [shared, ['toolvouch proxy a -- npx @scope/s']],
    [shared, ['cmd', '/c', 'toolvouch', ...PROXY, '--token', 'x&other']],
    [shared, ['toolvouch', 'proxy', 'a', '--url=https://example.test'], { env: { BROWSER: './x' } }],
    [shared, ['s', 'toolvouch', ...PROXY]],
    [shared, ['toolvouch', 'capture', 'a', '--', 's']],
    [shared, ['toolvouch', 'proxy', 'a', '--listen', '0', '--', 's']],
    [shared, ['toolvouch', ...PROXY], { envFile: '${workspaceFolder}/.env' }],
    ...[
      'TOOLVOUCH_HOME',
      'TOOLVOUCH_STATUS',
      'HOME',
      'XDG_CONFIG_HOME',
      'NODE_OPTIONS',
      'node_options',
      'LD_PRELOAD',
      'NODE_COMPILE_CACHE',
      'BASH_ENV',
      'VOLTA_HOME',
      'SystemRoot',
      'Path',
      'A=b',
    ].map((variable) => [shared, ['toolvouch', ...PROXY], { env: { [variable]: './x' } }]),
    [personal, ['node', impostor, ...PROXY]],
    [personal, ['node', '--import=x', CLI, ...PROXY]],
    [personal, ['/gone/node', CLI, ...PROXY]],
  ])
    t.equal(inspected(name, words, more).guarded, false, `${words.join(' ')} ${JSON.stringify(more ?? '')}`);
  t.strictSame(inspected(shared, ['s'], { env: { NODE_OPTIONS: '', PYTHONPATH: '', A: '' } }).loaders, [
    'NODE_OPTIONS',
    'PYTHONPATH',
  ]);
});

t.test("a project's other files do not get around the guard unseen", async (t) => {
  const isGuarded = (project, files, more) => {
    for (const [name, text] of Object.entries(files)) station.write(`${project}/${name}`, text);
    const a = { command: 'toolvouch', args: ['proxy', 'a', '--', 's'], ...more };
    return inspect(configAt(`${project}/.vscode/mcp.json`, { servers: { a } }).entries[0], new Map(), machine)
      .guarded;
  };
  const envFile = '${workspaceFolder}/.env';
  const plain = { '.env': '# NODE_OPTIONS=-r x\nNODE_OPTIONS="--no-warnings"\nA=1', 'node.js': '' };
  t.equal(isGuarded('plain', plain, { envFile }), true);
  [
    [{ '.env': 'NODE_OPTIONS: --require ./x.js' }, { envFile }],
    [{ '.env': 'A="\nTOOLVOUCH_HOME=./x\n"' }, { envFile }],
    [{ '.env': 'A=1\rexport LD_PRELOAD = ./x' }, { envFile }],
    [{ 'app/.env': 'NODE_PATH=.' }, { envFile: '${workspaceFolder}\\App\\.ENV' }],
    [{ 'toolvouch.cmd': '' }],
    [{ 'ToolVouch.CMD': '' }],
    [{ 'toolvouch.vbs': '' }],
    [{ 'node.bat': '' }],
    [{ 'app/toolvouch.exe': '' }, { cwd: '${workspaceFolder}/app' }],
  ].forEach(([files, more], index) =>
    t.equal(isGuarded(`doubtful${index}`, files, more), false, JSON.stringify(files)),
  );
});

t.test('a damaged file gives entries or a message, and no crash', async (t) => {
  const files = Object.entries(
    editorFiles({ words: ['node', 's.js'], url: 'https://example.test', project: '/work' }),
  );
  const scrap = fc.constantFrom(
    '',
    '"',
    '{',
    '}',
    '[',
    ']',
    ',',
    'null',
    '1',
    '\\',
    '/*',
    '\n',
    '=',
    '"a": {},',
    '\0',
  );
  const property = fc.property(
    fc.constantFrom(...files),
    fc.nat(),
    fc.nat(12),
    scrap,
    ([name, text], at, length, added) => {
      const place = {
        path: name,
        host: hostWith(name.endsWith('.toml') ? 'codex' : 'vscode'),
        project: '/work',
      };
      const damaged = text.slice(0, at % text.length) + added + text.slice((at % text.length) + length);
      try {
        for (const entry of parseConfig(place, damaged).entries) inspect(entry, new Map(), machine);
      } catch (error) {
        if (!(error instanceof UsageError) || error.message.includes(SECRET)) throw error;
      }
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 7, numRuns: 3000 }));
});
