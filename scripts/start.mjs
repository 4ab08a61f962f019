// `npm start`: creates an organisation if this home has none, then serves it. Arguments go to `serve`.
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import envPaths from 'env-paths';

const CLI = fileURLToPath(new URL('../dist/toolvouch.js', import.meta.url));
const NEXT_STEPS = `
In another terminal, in this folder:
  alias toolvouch="node $PWD/dist/toolvouch.js"
  toolvouch capture everything -- node_modules/.bin/mcp-server-everything
  toolvouch approve everything DIGEST --reason "Reviewed"
  toolvouch verify everything -- node_modules/.bin/mcp-server-everything
Or watch an attack being refused: toolvouch demo`;

const words = process.argv.slice(2);
const home = process.env.TOOLVOUCH_HOME || envPaths('toolvouch', { suffix: '' }).config;

if (!existsSync(join(home, 'trust.json'))) {
  const { status } = spawnSync(process.execPath, [CLI, 'init', ...initOptions()], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  console.log();
}

const registry = spawn(process.execPath, [CLI, 'serve', ...words], { stdio: ['inherit', 'pipe', 'inherit'] });
registry.stdout.pipe(process.stdout);
registry.stdout.on('data', (text) => String(text).includes('Registry listening') && console.log(NEXT_STEPS));
registry.on('close', (status) => (process.exitCode = status ?? 1));
process.on('SIGTERM', () => registry.kill('SIGTERM'));
// A terminal sends Ctrl-C to the registry too, and a second one would cut its shutdown short.
process.on('SIGINT', () => process.stdin.isTTY || registry.kill('SIGINT'));

/** The organisation must be created where it will be served. */
function initOptions() {
  const text = { type: 'string' };
  const { values } = parseArgs({
    args: words,
    options: { data: text, database: text, port: text },
    strict: false,
  });
  return [
    ...(values.data ? ['--data', values.data] : []),
    ...(values.database ? ['--database', values.database] : []),
    ...(values.port ? ['--url', `http://127.0.0.1:${values.port}`] : []),
  ];
}
