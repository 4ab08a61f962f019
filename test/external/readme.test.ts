// The README's commands, as typed, in a copy of the checkout; and the links between the pages.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import t from 'tap';
import { cleanEnvironment, ROOT, scratch, until } from '../support/cli.js';

const readme = readFileSync(join(ROOT, 'README.md'), 'utf8');
const commands = [...readme.matchAll(/```sh\n([^]*?)```/g)].flatMap(([, block]) => block.trim().split('\n'));

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

t.test('the first screen leads from a clone to a refusal', async (t) => {
  const cwd = scratch(t);
  for (const file of execFileSync('git', ['ls-files'], { cwd: ROOT, encoding: 'utf8' }).trim().split('\n')) {
    cpSync(join(ROOT, file), join(cwd, file));
  }
  // The packages are this checkout's, so of `npm install` only its build step is left to do.
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  utimesSync(join(cwd, 'package-lock.json'), 0, 0);
  const env = { ...cleanEnvironment(), TOOLVOUCH_HOME: scratch(t), npm_config_cache: scratch(t) };
  let digest;
  const aliases = commands.filter((line) => line.startsWith('alias'));
  const outputs = [];
  for (const line of commands) {
    const [command, comment = ''] = line.split(/ +# /);
    if (command === 'npm start') {
      const registry = spawn('npm', ['start', '--', '--port', String(await freePort())], {
        cwd,
        env,
        detached: true,
      });
      t.teardown(() => process.kill(-registry.pid) && once(registry, 'close'));
      let printed = '';
      for (const stream of [registry.stdout, registry.stderr]) stream.on('data', (text) => (printed += text));
      await until(() => printed.includes('In another terminal'), 'the registry');
      env.TOOLVOUCH_PASSPHRASE = /TOOLVOUCH_PASSPHRASE=(\S+)/.exec(printed)[1];
      continue;
    }
    // There is no terminal here to answer the question.
    const typed = command
      .replace('npm install', 'npm run prepare')
      .replace('DIGEST', digest)
      .replace('--reason', '--yes --reason');
    const { status, stdout, stderr } = spawnSync('sh', ['-c', [...aliases, typed].join('\n')], {
      cwd,
      env,
      encoding: 'utf8',
    });
    t.equal(status, comment.startsWith('refused') ? 1 : 0, command, { stdout, stderr });
    digest = /^Digest (\S+)$/m.exec(stdout)?.[1] ?? digest;
    outputs.push(stdout + stderr);
  }
  t.match(outputs.join(), /Call 4: refused \(changed\)[^]*everything is approved[^]*refused \(revoked\)/);
});

t.test('every link leads to a page and a heading, and the README lists every page', async (t) => {
  const pages = readdirSync(join(ROOT, 'docs'))
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`);
  t.same(
    pages.filter((page) => !readme.includes(`(${page})`)),
    [],
  );
  const anchorsOf = (file) =>
    [...readFileSync(file, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = ['README.md', ...pages].flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const target = join(ROOT, path ? join(dirname(page), path) : page);
        return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  t.same(broken, []);
});
