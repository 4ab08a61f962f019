import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { cleanEnvironment, ROOT, scratch } from '../support/cli.js';
import { startConformanceServer } from '../support/conformance/server.js';
import { captureAndApprove, listeningProxy } from '../support/listening.js';
import { organisation } from '../support/organisation.js';

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance');
/** The suite needs Node 22 or later. */
const NODE = process.env.TOOLVOUCH_TEST_NODE ?? process.execPath;
/** What the default terms refuse, and the scenarios need. */
const TERMS = { allow: ['prompt:test_input_required_result_prompt', 'sampling'] };
/** Each is explained in docs/remote.md. */
const DIFFERENCES = {
  '2025-11-25': [
    'server-sse-polling server-sse-priming-event WARNING',
    'server-sse-polling server-sse-retry-field WARNING',
  ],
  '2026-07-28': [],
};

t.setTimeout(600_000);

/** Every check of the scenarios that a revision names, as `scenario check STATUS`. */
async function runSuite(t, url, revision) {
  const folder = scratch(t);
  const args = [
    join(SUITE, 'dist/index.js'),
    'server',
    '--url',
    url,
    '--requirements',
    revision,
    '-o',
    folder,
  ];
  const error = await new Promise((resolve) => execFile(NODE, args, { env: cleanEnvironment() }, resolve));
  const runs = readdirSync(folder);
  if (runs.length === 0) throw error;
  return runs.flatMap((run) =>
    JSON.parse(readFileSync(join(folder, run, 'checks.json'), 'utf8'))
      .filter(({ status }) => status !== 'INFO')
      .map(({ id, status, errorMessage }) => ({
        scenario: /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(run)[1],
        id,
        status,
        errorMessage,
      })),
  );
}

const lineOf = ({ scenario, id, status }) => `${scenario} ${id} ${status}`;

const org = await organisation(t);
const url = await startConformanceServer(t);
await captureAndApprove(org, 'conformance', ['--url', url], { terms: TERMS });
const proxy = await listeningProxy(t, org, 'conformance', ['--url', url]);

for (const [revision, differences] of Object.entries(DIFFERENCES)) {
  t.test(revision, async (t) => {
    const { server: scored, not_scored } = parse(
      readFileSync(join(SUITE, `requirements/${revision}.yaml`), 'utf8'),
    );
    // The server implements no extension.
    const extensions = not_scored
      .filter(({ reason }) => reason === 'extension')
      .map(({ scenario }) => scenario);
    const run = async (url) =>
      (await runSuite(t, url, revision)).filter(({ scenario }) => !extensions.includes(scenario));
    const [direct, guarded] = [await run(url), await run(proxy.url)];
    const unmet = (checks) => checks.filter(({ status }) => status !== 'SUCCESS');
    const ofScored = (checks) => checks.filter(({ scenario }) => scored.includes(scenario)).map(lineOf);

    t.same(unmet(direct), [], 'directly, every check passes');
    t.same(
      new Set(ofScored(direct).map((line) => line.split(' ')[0])),
      new Set(scored),
      'every scored scenario ran',
    );
    t.same(ofScored(guarded), ofScored(direct), 'the score is the same through the proxy');
    t.same(unmet(guarded).map(lineOf), differences, 'only the deliberate differences remain', {
      unmet: unmet(guarded),
    });
    t.comment(
      `${scored.length} scored scenarios, ${ofScored(direct).length} checks; with the unscored, ${direct.length}`,
    );
  });
}
