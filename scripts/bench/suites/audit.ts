// Export and audit by the built commands, on a log and on one ten times its size.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { bundleFromJSON } from '@sigstore/bundle';
import { TrustedRoot } from '@sigstore/protobuf-specs';
import { toSignedEntity, toTrustMaterial, Verifier } from '@sigstore/verify';
import { Contents } from '../../../src/audit/evidence/contents.js';
import { FILES } from '../../../src/audit/evidence/format.js';
import { MAX_LINE_BYTES } from '../../../src/audit/limits.js';
import { RegistryClient } from '../../../src/client/api/registry-client.js';
import { trustedRootFor } from '../../../src/trust/bundle.js';
import { keyHint, publicKeyOf } from '../../../src/trust/keys.js';
import { cleanEnvironment, CLI, scratch } from '../../../test/support/cli.js';
import { lifetime, median, printTable } from '../measure.js';
import { seededLog } from '../seeded-log.js';

const SIZES = [10_000, 100_000];
/** The smaller log's entries, less its policy. */
const PEER_BUNDLES = SIZES[0] - 1;
const USAGE =
  "data:text/javascript,process.on('exit', () => console.error('\\nused', JSON.stringify(process.resourceUsage())))";

export default async function audit() {
  const [small, large] = [await measure(SIZES[0]), await measure(SIZES[1])];
  printTable(
    ['', ...SIZES.map((size) => `${size} entries`), 'Ratio', 'Target'],
    [
      ['Export, s', 'exportSeconds', 'ratio at most 12'],
      ['Registry, s of CPU on all cores', 'registryCpuSeconds', ''],
      ['Audit, s', 'auditSeconds', 'ratio at most 12'],
      ['Audit, s of CPU on all cores', 'auditCpuSeconds', ''],
      ['Registry, peak MB', 'registryMemory', 'under 300'],
      ['Export command, peak MB', 'exportMemory', 'under 300'],
      ['Audit, peak MB', 'auditMemory', 'under 300'],
      ['Audit with --json, peak MB', 'jsonMemory', 'under 300'],
      ['Evidence, MB', 'size', ''],
      ['Audit, entries a second', 'rate', ''],
      ['@sigstore/verify, bundles a second', 'peerRate', ''],
      ['Audit / @sigstore/verify', 'speedUp', 'at least 2'],
      ['Status read during the export, median ms', 'statusMedian', ''],
      ['Status read during the export, longest ms', 'statusLongest', ''],
    ].map(([name, key, target]) => [name, small[key], large[key], large[key] / small[key], target]),
  );
}

async function measure(entries: number) {
  const life = lifetime();
  const seeded = await seededLog(life, entries);
  const file = join(scratch(life), 'evidence.zip');
  const serve = start(['serve', '--data', seeded.location.data, '--port', '0']);
  life.teardown(() => serve.child.kill());
  const [url] = /http:\S+/.exec(String(await once(serve.child.stdout, 'data')));
  const { env } = seeded.home(seeded.token, url);

  const api = new RegistryClient({ url, token: seeded.token });
  await api.status('server-0');
  const exporting = start(['export', '--format', 'evidence', '--out', file], env);
  const reads = [];
  while (exporting.child.exitCode === null) {
    const started = performance.now();
    await api.status(`server-${reads.length % 100}`);
    reads.push(performance.now() - started);
    await sleep(100);
  }
  const exported = await exporting.ended;
  serve.child.kill();
  const registry = await serve.ended;
  const audited = await start(['audit', file], env).ended;
  const [rate, peerRate] = [entries / audited.seconds, await plainLoop(file, seeded.policy())];
  const asJson = await start(['audit', file, '--json'], env).ended;
  const size = statSync(file).size / 1e6;
  await life.end();
  return {
    ...{
      exportSeconds: exported.seconds,
      exportMemory: exported.megabytes,
      registryCpuSeconds: registry.cpuSeconds,
      registryMemory: registry.megabytes,
    },
    ...{
      auditSeconds: audited.seconds,
      auditCpuSeconds: audited.cpuSeconds,
      auditMemory: audited.megabytes,
      jsonMemory: asJson.megabytes,
      size,
      rate,
      peerRate,
      speedUp: rate / peerRate,
    },
    ...{ statusMedian: median(reads), statusLongest: Math.max(...reads) },
  };
}

function start(args: string[], env = {}) {
  const started = performance.now();
  const child = spawn(process.execPath, ['--import', USAGE, CLI, ...args], {
    env: { ...cleanEnvironment(), ...env },
  });
  child.stdout.resume();
  const ended = Promise.all([text(child.stderr), once(child, 'close')]).then(([stderr, [code]]) => {
    if (code !== 0) throw new Error(`${args[0]} failed: ${stderr}`);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(/^used (.*)$/m.exec(stderr)[1]);
    return {
      seconds: (performance.now() - started) / 1000,
      cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
      megabytes: (maxRSS * 1024) / 1e6,
    };
  });
  return { child, ended };
}

/** Bundles a second. Unlike the audit, it is not charged for starting, unzipping or parsing keys. */
async function plainLoop(file: string, policy): Promise<number> {
  const contents = await Contents.open(file);
  const reader = contents.lines(FILES.bundles, MAX_LINE_BYTES);
  const lines = [];
  while (lines.length < PEER_BUNDLES) lines.push(await reader.take());
  contents.close();
  const keys = new Map<string, { publicKey; validFor }>();
  for (const pem of policy.approvers.flatMap((approver) => approver.keys))
    keys.set(keyHint(pem), { publicKey: publicKeyOf(pem), validFor: () => true });
  const root = TrustedRoot.fromJSON(trustedRootFor(policy));
  const verifier = new Verifier(toTrustMaterial(root, (hint) => keys.get(hint)));
  const started = performance.now();
  for (const line of lines) verifier.verify(toSignedEntity(bundleFromJSON(JSON.parse(line).bundle)));
  return lines.length / ((performance.now() - started) / 1000);
}
