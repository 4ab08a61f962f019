import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { until } from './cli.js';

const DEBIAN = '/usr/lib/postgresql';

/** A real PostgreSQL on loopback, which ends with the test. It fails where none is installed. */
export async function startPostgres(t, { disk = tmpdir() } = {}) {
  const folder = mkdtempSync(join(disk, 'toolvouch-postgres-'));
  const options = { cwd: folder, ...unprivilegedUser() };
  if (options.uid !== undefined) chownSync(folder, options.uid, options.gid);
  execFileSync(
    program('initdb'),
    [
      '-D',
      'data',
      '-U',
      'registry',
      '-A',
      'trust',
      '-E',
      'UTF8',
      '--locale=C',
      '--no-sync',
      '--wal-segsize=1',
    ],
    options,
  );
  const port = await freePort();
  const urlOf = (database) => `postgres://registry@127.0.0.1:${port}/${database}`;
  let server;
  let databases = 0;

  async function query(text, url = urlOf('postgres')) {
    const client = new pg.Client(url);
    await client.connect();
    try {
      return (await client.query(text)).rows;
    } finally {
      await client.end();
    }
  }
  async function start() {
    server = spawn(program('postgres'), ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', ''], {
      ...options,
      stdio: 'ignore',
    });
    await until(() => query('select 1').catch(() => false), 'PostgreSQL to start');
  }
  async function stop() {
    if (server.exitCode !== null || server.signalCode !== null) return;
    server.kill('SIGINT');
    await once(server, 'exit');
  }
  /** The location of a new, empty database. */
  async function newLocation() {
    const name = `registry_${++databases}`;
    await query(`create database ${name}`);
    return { database: urlOf(name) };
  }

  t.teardown(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });
  await start();
  return { newLocation, query, start, stop };
}

/** Debian keeps the server's programs off the PATH. */
function program(name) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(DEBIAN, version, 'bin', name)).find(existsSync) ?? name;
}

/** PostgreSQL does not run as root, which is who runs a container's tests. */
function unprivilegedUser(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as { port: number };
  await new Promise((resolve) => probe.close(resolve));
  return port;
}
