// The registry as an operator runs it: the built command in a process of its own, on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnvironment, CLI } from './cli.js';
import { exported } from './evidence.js';

/** `through` is a command that runs the rest of its arguments. Resolves once the registry listens. */
export async function serving(t, args, { env = {}, through = [] } = {}) {
  const [command, ...rest] = [...through, process.execPath, CLI, 'serve', ...args];
  const child = spawn(command, rest, { env: { ...cleanEnvironment(), ...env } });
  const closed = once(child, 'close');
  let log = '';
  child.stderr.on('data', (text) => (log = (log + text).slice(-20_000)));
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), closed);
  t.teardown(() => stop('SIGKILL'));
  const [url] = /https?:\S+/.exec(String(await Promise.race([once(child.stdout, 'data'), closed]))) ?? [];
  if (!url) throw new Error(`The registry ended before it listened: ${log}`);
  return { url, pid: child.pid, stop, log: () => log };
}

export function placeOptions(location) {
  return location.data ? ['--data', location.data] : ['--database', location.database];
}

/** In MiB, on Linux: `VmRSS` is a process's memory now, and `VmHWM` the most that it has used. */
export function memoryOf(pid, field = 'VmRSS') {
  return (
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024
  );
}

export async function saveEvidence(r, path) {
  writeFileSync(path, await exported(r));
  return path;
}

/** A self-signed certificate for 127.0.0.1. */
export function certificateIn(folder) {
  const [cert, key] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=registry';
  const files = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key];
  execFileSync('openssl', [...request.split(' '), ...files], { stdio: 'ignore' });
  return { cert, key };
}
