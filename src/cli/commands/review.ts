import type { Command } from 'commander';
import { registryOf } from '../../client/api/from-home.js';
import { Home } from '../../client/home.js';
import { fetchPolicy } from '../../client/status/fresh.js';
import type { Reviewer } from '../../console/local/desk.js';
import { serveLocally } from '../../console/local/serve.js';
import { IDLE_MS } from '../../console/limits.js';
import { reviewPath, serverPath } from '../../console/paths.js';
import { loadSubject, resolveDigest } from '../../signing/subject.js';
import { MINUTE_MS } from '../../time/units.js';
import { checkServerName } from '../../trust/names.js';
import { print } from '../output.js';
import { portOf } from '../port.js';
import { addSignerOptions, chooseSigner, type SignerOptions } from '../signing/choose-signer.js';
import { printOutcome } from '../signing/show-outcome.js';

interface Options extends SignerOptions {
  port: string;
}

export default function (command: Command): void {
  addSignerOptions(command)
    .argument('[server]', 'start at this server (default: the queue)')
    .argument('[digest]', 'start at this digest, or the one that starts so')
    .option('--port <number>', 'the loopback port, for an SSH tunnel; 0 picks a free one', '0')
    .action(review);
}

async function review(
  server: string | undefined,
  digest: string | undefined,
  options: Options,
): Promise<void> {
  const port = portOf(options.port);
  const home = new Home();
  const firstPage = await firstPageOf(home, server, digest);
  const approver = await approverOf(home, options);
  const { link, closed } = await serveLocally({ home, approver, port, firstPage, onDecided: printOutcome });
  // The link is not passed to a browser, because every user of a machine can read a command's arguments.
  print(`Open this link in your browser. It works once:\n\n  ${link}\n`);
  print(`Decisions there are signed as ${approver.name}, and listed here.`);
  print(`Press Ctrl+C to lock the key again. That also happens after ${IDLE_MS / MINUTE_MS} idle minutes.`);
  await closed;
  print('The key is locked.');
}

async function firstPageOf(
  home: Home,
  server: string | undefined,
  digest: string | undefined,
): Promise<string> {
  if (server === undefined) return 'requests';
  if (digest === undefined) return serverPath(checkServerName(server));
  return reviewPath({ server, digest: resolveDigest(digest, await loadSubject(home, server)) });
}

async function approverOf(home: Home, options: SignerOptions): Promise<Reviewer> {
  const { approver, open } = chooseSigner(home, (await fetchPolicy({ home })).policy, options);
  return { name: approver ?? (await registryOf(home).me()).name, signer: await open() };
}
