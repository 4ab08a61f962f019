import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cleanEnvironment, CLI, ROOT } from '../../test/support/cli.js';

/** Runs a Node process that prints its URL, and gives that URL. */
export async function listening(life, args: string[]): Promise<string> {
  const child = spawn(process.execPath, args, {
    cwd: ROOT,
    env: cleanEnvironment(),
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(child, 'close');
  life.teardown(() => child.kill() && closed);
  const [url] = /http:\S+/.exec(String(await Promise.race([once(child.stdout, 'data'), closed]))) ?? [];
  if (!url) throw new Error(`${args[0]} ended before it listened.`);
  return url;
}

/** The built `serve`, in a process of its own, over the database of a registry from test/support. */
export function served(life, { location }): Promise<string> {
  return listening(life, [CLI, 'serve', '--data', location.data, '--port', '0']);
}
