// Recorded metadata of real servers, from the folder in TOOLVOUCH_TEST_DATA.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { z } from 'zod';
import { scratch } from '../support/cli.js';
import { startRegistry } from '../support/registry.js';
import { captureAndApprove, codeOf, connect, HOSTS } from '../support/sdk.js';

if (!process.env.TOOLVOUCH_TEST_DATA)
  throw new Error('Set TOOLVOUCH_TEST_DATA to the folder that holds corpus/.');
const corpus = join(process.env.TOOLVOUCH_TEST_DATA, 'corpus');
const registry = await startRegistry(t);
const home = registry.home();
const recordings = readdirSync(corpus)
  .filter((file) => file.endsWith('.json'))
  .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
  .map((file) => ({ file, ...JSON.parse(readFileSync(join(corpus, file), 'utf8')) }));
t.ok(recordings.length > 0);

/** Judged apart from the product: all that was recorded, less the version. */
function metadataOf({ answers, prompts }) {
  const copy = structuredClone({ answers, prompts });
  delete copy.answers.initialize.result.serverInfo.version;
  return copy;
}

for (const [index, recording] of recordings.entries()) {
  t.test(recording.file, async (t) => {
    // One launch serves each release in turn, as after an upgrade in place.
    const installed = join(scratch(t), 'recording.json');
    const install = ({ file }) => writeFileSync(installed, readFileSync(join(corpus, file)));
    const server = `recording-${index}`;
    const target = { command: process.execPath, args: [join(corpus, 'replay.mjs'), installed] };
    const use = async (host, { answers }) => {
      const client = await connect(t, { home, host, server, target });
      await client.request(
        { method: 'tools/call', params: { name: answers['tools/list'].result.tools[0].name } },
        z.unknown(),
      );
      return client.request({ method: 'tools/list' }, z.unknown());
    };

    install(recording);
    for (const host of HOSTS) t.equal(await codeOf(use(host, recording)), 'unapproved', host);
    await captureAndApprove(registry, server, target);
    for (const host of HOSTS) {
      t.equal(
        JSON.stringify(await use(host, recording)),
        JSON.stringify(recording.answers['tools/list'].result),
        `${host} delivers it whole`,
      );
    }

    const next = recordings[index + 1];
    if (next?.package !== recording.package) return;
    install(next);
    const expected = isDeepStrictEqual(metadataOf(next), metadataOf(recording)) ? 'allowed' : 'changed';
    for (const host of HOSTS)
      t.equal(await codeOf(use(host, next)), expected, `${host}: ${next.version} is ${expected}`);
  });
}
