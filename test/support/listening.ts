import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI, cleanEnvironment, until } from './cli.js';

/** Captures with the built command and approves. `target` is the words of TARGET. */
export async function captureAndApprove(org, server, target, { terms = {}, env = {} } = {}) {
  const { code, stdout, stderr } = await org.run(['capture', server, '--json', ...target], { env });
  if (code !== 0) throw new Error(stderr);
  const { digest } = JSON.parse(stdout);
  await org.approve(server, digest, { terms });
  return digest;
}

/** Runs `proxy --listen` on a free port until the test ends. */
export async function listeningProxy(t, org, server, target) {
  const env = { ...cleanEnvironment(), ...org.env };
  const child = spawn(process.execPath, [CLI, 'proxy', server, '--listen', '0', ...target], { env });
  const closed = once(child, 'close');
  t.teardown(() => child.kill() && closed);
  let log = '';
  child.stderr.setEncoding('utf8').on('data', (text) => (log += text));
  const url = await until(() => {
    if (child.exitCode !== null) throw new Error(log);
    return /http:\S+\/mcp(?=\n)/.exec(log)?.[0];
  }, 'the proxy to listen');
  return { url, log: () => log };
}
