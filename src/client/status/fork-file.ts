// Checks the evidence that a guard or a monitor saved of a fork. Only the root keys can vouch for a log key.
import { statSync } from 'node:fs';
import * as z from 'zod/mini';
import { parseCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { FORK_FORMAT, provesFork } from '../../log/fork.js';
import { envelopeShape, type Envelope } from '../../trust/envelope.js';
import { publicKeyOf } from '../../trust/keys.js';
import { vouchedPolicies } from '../../trust/policy-chain.js';
import { Refusal } from '../../trust/refusal.js';
import * as shape from '../../trust/shapes.js';
import type { Trust } from '../../trust/trust-file.js';
import { Home } from '../home.js';
import { readText } from '../text-file.js';
import { MAX_FORK_FILE_BYTES } from './limits.js';
import { RegistryLink } from './registry-link.js';

const formatShape = z.looseObject({ format: z.literal(FORK_FORMAT) });
const evidenceShape = z.object({
  format: z.literal(FORK_FORMAT),
  earlier: z.string(),
  later: z.string(),
  consistency: z.optional(shape.consistency),
  policy: z.optional(envelopeShape),
});

/** The two checkpoints that conflict, or undefined for any other kind of file. It refuses evidence that proves nothing. */
export async function checkForkFile(
  path: string,
  trust: Trust,
  home = new Home(),
): Promise<{ earlier: Checkpoint; later: Checkpoint } | undefined> {
  const claimed = readClaim(path);
  if (!claimed) return undefined;
  const evidence = shape.conform(evidenceShape, claimed, shape.malformed('fork evidence'));
  const proves = (envelopes: Envelope[]): boolean =>
    provesFork(
      evidence,
      vouchedPolicies(trust, envelopes).map(({ log }) => publicKeyOf(log.key)),
    );
  const enclosed = evidence.policy ? [evidence.policy] : [];
  if (!proves(enclosed) && !proves([...(await servedPolicies(home, trust)), ...enclosed])) {
    throw new Refusal(
      'invalid',
      `${path} proves no fork of ${trust.organisation}'s log. If a key was rotated around that time, check it on a machine that reaches the registry.`,
    );
  }
  const [earlier, later] = [evidence.earlier, evidence.later].map(parseCheckpoint) as [
    Checkpoint,
    Checkpoint,
  ];
  return { earlier, later };
}

function readClaim(path: string): object | undefined {
  try {
    if (!statSync(path).isFile()) return undefined;
    return formatShape.parse(JSON.parse(readText(path, MAX_FORK_FILE_BYTES)));
  } catch {
    return undefined;
  }
}

/** The home's token goes only to the home's own registry. */
async function servedPolicies(home: Home, { registry }: Trust): Promise<Envelope[]> {
  if (home.findTrust()?.trust.registry !== registry) return [];
  return new RegistryLink(home, registry).policies(0).catch(() => []);
}
