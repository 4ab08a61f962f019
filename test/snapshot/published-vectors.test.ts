import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { digestOf, encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { ROOT } from '../support/cli.js';
import { ScriptedServer } from '../support/scripted.js';

for (const { about, answers, snapshot, digest } of JSON.parse(
  readFileSync(join(ROOT, 'docs/snapshot-vectors.json'), 'utf8'),
)) {
  t.test(about, async (t) => {
    const server = new ScriptedServer();
    server.usual = () =>
      Object.fromEntries(Object.entries(answers).map(([method, result]) => [method, () => result]));
    const bytes = encodeSnapshot((await server.snapshot()).snapshot);
    t.equal(bytes.toString(), snapshot);
    t.equal(digestOf(bytes), digest);
  });
}
