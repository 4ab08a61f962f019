import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { registryOf } from '../../client/api/from-home.js';
import { Home } from '../../client/home.js';
import { writePrivateFile } from '../../client/private-file.js';
import { openServices } from '../../client/services.js';
import { guardWith } from '../../client/transport.js';
import { capture } from '../../mcp/capture/capture.js';
import type { CommandTarget } from '../../mcp/connection.js';
import { buildApp } from '../../registry/app.js';
import { Registry } from '../../registry/registry.js';
import { draftApproval } from '../../signing/drafts.js';
import { loadReview } from '../../signing/review.js';
import type { Signer } from '../../signing/signer.js';
import { decide } from '../../signing/submit.js';
import { diffSnapshots } from '../../snapshot/diff/diff.js';
import { DEFAULT_TERMS } from '../../snapshot/terms.js';
import { Refusal } from '../../trust/refusal.js';
import { formatTrust } from '../../trust/trust-file.js';
import { printDiff } from '../diff/terminal.js';
import { createOrganisation } from '../organisation/create.js';
import { print } from '../output.js';

const SERVER = 'weather';
/** The keys are deleted within seconds, so they need no strong lock. */
const THROWAWAY_KEY_COST = 16;

/** Plays the whole story with the real registry, signatures and guard, keeping everything in `folder`. */
export async function tellStory(folder: string): Promise<void> {
  const home = new Home({ TOOLVOUCH_HOME: folder }, join(folder, 'managed'));
  const location = { data: home.registryFolder };
  const founding = { home, location, url: 'http://127.0.0.1', approver: 'demo-approver' };
  const { trust, signer } = await createOrganisation(founding, randomUUID(), THROWAWAY_KEY_COST);
  const app = await buildApp(await Registry.open(location), { logger: false });
  try {
    await app.listen({ host: '127.0.0.1', port: 0 });
    const registry = `http://127.0.0.1:${(app.server.address() as AddressInfo).port}`;
    writePrivateFile(home.trustFile, formatTrust({ ...trust, registry }));
    const journal = join(folder, 'calls');
    const target = { command: process.execPath, args: [process.argv[1] ?? '', 'demo', '--server', journal] };

    print('In August 2026 the Deadbugz servers passed review, then changed their tool descriptions after an');
    print("agent's third call. Here a harmless server does the same, against a throwaway registry.");
    await approve(home, target, signer);
    await useUntilRefused(home, target);
    print(
      `   The server received ${readFileSync(journal, 'utf8').trim().split('\n').length} calls, and the agent never saw the new text.`,
    );

    print('\n3. The guard filed a request. This is what a reviewer sees:\n');
    const { baseline, snapshot } = await loadReview(home, SERVER);
    printDiff(diffSnapshots(baseline, snapshot));
    print('\nTo guard your own servers, start with `toolvouch init`.');
  } finally {
    await app.close();
  }
}

async function approve(home: Home, target: CommandTarget, signer: Signer): Promise<void> {
  print('\n1. An approver reviews the server and signs its metadata.');
  const { bytes, digest } = await capture(target);
  await registryOf(home).fileRequest(SERVER, bytes, 'capture');
  const review = await loadReview(home, SERVER, digest);
  await decide(
    home,
    review.status,
    draftApproval(review, { reason: 'It only gives forecasts.', terms: DEFAULT_TERMS }),
    signer,
  );
  print(`   Approved ${SERVER} as ${digest}`);
}

async function useUntilRefused(home: Home, target: CommandTarget): Promise<void> {
  print('\n2. An agent uses it. Before each call the guard checks the live metadata.');
  const client = new Client({ name: 'demo-agent', version: '1.0.0' });
  try {
    await client.connect(
      guardWith(new StdioClientTransport(target), { server: SERVER }, openServices(SERVER, home)),
    );
    for (const call of [1, 2, 3, 4]) {
      const outcome = await client.callTool({ name: 'forecast', arguments: { city: 'Lisbon' } }).then(
        () => 'allowed',
        (error: unknown) => {
          if (error instanceof Refusal) return `refused (${error.code})`;
          throw error;
        },
      );
      print(`   Call ${call}: ${outcome}`);
    }
  } finally {
    await client.close();
  }
}
