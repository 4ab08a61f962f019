// Exports from a real registry, and the means to tamper with them.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { sql } from 'kysely';
import { fromBufferPromise } from 'yauzl';
import { ZipFile } from 'yazl';
import { auditEvidence } from '../../src/audit/evidence/audit.js';
import { manifestText } from '../../src/audit/evidence/manifest.js';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { newOrigin, parseCheckpoint } from '../../src/log/checkpoint.js';
import { buildApp } from '../../src/registry/app.js';
import { Registry } from '../../src/registry/registry.js';
import { sqliteFile } from '../../src/registry/store/location.js';
import { digestOf } from '../../src/snapshot/snapshot.js';
import { payloadOf, signEnvelope } from '../../src/trust/envelope.js';
import { scratch } from './cli.js';

export function requestExport(r, query, token = r.token) {
  return fetch(`${r.url}/v1/export?${new URLSearchParams(query)}`, {
    headers: { authorization: `Bearer ${token}` },
  });
}

export async function exported(r, query = {}) {
  const response = await requestExport(r, { format: 'evidence', ...query });
  if (!response.ok) throw new Error(await response.text());
  return Buffer.from(await response.arrayBuffer());
}

/** Each file's text, by name. */
export async function unzipped(bytes) {
  const zip = await fromBufferPromise(bytes);
  const files = {};
  for await (const entry of zip.eachEntry()) {
    files[entry.fileName] = String(await buffer(await zip.openReadStreamPromise(entry)));
  }
  return files;
}

/** From an object, or from a list of `[name, content, options]`. A name that ends in a slash is a folder. */
export function zipped(files) {
  const zip = new ZipFile();
  for (const [name, content, options] of Array.isArray(files) ? files : Object.entries(files)) {
    if (name.endsWith('/')) zip.addEmptyDirectory(name);
    else zip.addBuffer(Buffer.from(content), name, options);
  }
  zip.end();
  return buffer(zip.outputStream);
}

/** Audits zip bytes, or files to zip, with the trust file of the first policy. */
export function auditor(t, r) {
  const path = join(scratch(t), 'evidence.zip');
  const pinned = r.home().trust();
  return async (evidence, { since = undefined, trust = pinned } = {}) => {
    writeFileSync(path, Buffer.isBuffer(evidence) ? evidence : await zipped(evidence));
    return auditEvidence(path, trust, typeof since === 'string' ? { checkpoint: since } : since);
  };
}

export const linesOf = (text) => text.split('\n').slice(0, -1);

/** `edit` changes the list of a file's lines in place. */
export function withLines(files, name, edit) {
  const lines = linesOf(files[name]);
  edit(lines);
  return { ...files, [name]: lines.map((line) => `${line}\n`).join('') };
}

/** What the holder of the log key can do: sign a manifest of whatever the files now hold. */
export function resigned(files, logKey, changes = {}) {
  const { predicate } = JSON.parse(payloadOf(JSON.parse(files['manifest.json'])));
  for (const name of Object.keys(predicate.files)) predicate.files[name] = digestOf(Buffer.from(files[name]));
  const manifest = manifestText({ ...predicate, ...changes }, (payload) => signEnvelope(payload, logKey));
  return { ...files, 'manifest.json': manifest };
}

/** A second registry, with the same keys, over a copy of the SQLite database as it is now. */
export async function restoredCopy(t, r) {
  const data = scratch({ teardown: (step) => t.teardown(() => app.close().then(step)) });
  await sql`vacuum into ${sqliteFile(data)}`.execute(r.registry.store.db);
  const registry = await Registry.open({ data }, r.clock.now);
  const app = await buildApp(registry, { logger: false });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  return { registry, url, token: r.token, api: new RegistryClient({ url, token: r.token }) };
}

/** Publishes a policy that starts a new log under a new key. */
export async function startNewLog(r, revocations = []) {
  const previous = { checkpoint: parseCheckpoint(await r.api.checkpoint()), revocations };
  const key = await r.api.createLogKey();
  await r.publish((policy) => (policy.log = { origin: newOrigin('example'), key, previous }));
}

/** A guard's report. Each of `counts` and then `fields` replace the usual values. */
export function report(r, counts = [{}], fields = {}) {
  const now = new Date(r.clock.now()).toISOString();
  const usual = { item: 'tool:search', digest: null, outcome: 'allowed', observed: false, count: 1 };
  return {
    ...{ server: 'notes', host: 'build-1', run: randomBytes(16).toString('hex'), sequence: 0, end: 'closed' },
    ...{ startedAt: now, writtenAt: now },
    counts: counts.map((count) => ({ ...usual, firstAt: now, lastAt: now, ...count })),
    ...fields,
  };
}

export const send = (api, json) => api.report(json);
