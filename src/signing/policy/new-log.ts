// The way back from a fork or an old backup: a new log that cites the last checkpoint and keeps every revocation.
import { everyItem } from '../../client/api/pages.js';
import type { Home } from '../../client/home.js';
import { recall } from '../../client/status/fresh.js';
import { newOrigin, openCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { isObject } from '../../snapshot/json.js';
import { parseDecision } from '../../trust/decision.js';
import { parseEnvelope, payloadId, payloadOf } from '../../trust/envelope.js';
import { publicKeyOf } from '../../trust/keys.js';
import type { Policy, PreviousLog } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { registryOf } from '../../client/api/from-home.js';
import type { Changes } from './changes.js';

type Carried = PreviousLog['revocations'];

export async function rotateLogKey(home: Home, { log }: Policy): Promise<Changes> {
  return { log: { ...log, key: await registryOf(home).createLogKey() } };
}

/** A restored registry may have lost what this home remembers, so both are asked. */
export async function startNewLog(home: Home, { organisation, log }: Policy): Promise<Changes> {
  const registry = registryOf(home);
  const seen = recall({ home });
  const served = openCheckpoint(await registry.checkpoint(), publicKeyOf(log.key));
  const [last] = [...seen.checkpoints, served]
    .filter((checkpoint): checkpoint is Checkpoint => checkpoint?.origin === log.origin)
    .sort((a, b) => b.size - a.size);
  if (!last) {
    throw new Refusal(
      'invalid',
      "Neither the registry nor this machine has a checkpoint of the policy's log. Use a machine that has approved something.",
    );
  }
  const all = [...(log.previous?.revocations ?? []), ...seen.revocations, ...(await loggedRevocations(home))];
  const revocations = [
    ...new Map(all.map(({ id, server, digest }) => [id, { id, server, digest }])).values(),
  ];
  const checkpoint = { origin: last.origin, size: last.size, root: last.root };
  const kept = served?.origin === log.origin && served.root !== last.root ? served : undefined;
  return {
    log: {
      origin: newOrigin(organisation),
      key: await registry.createLogKey(),
      previous: { checkpoint, kept, revocations },
    },
  };
}

/** Their signatures are not checked: a revocation only takes away, and the root holders see each one. */
async function loggedRevocations(home: Home): Promise<Carried> {
  const registry = registryOf(home);
  const carried: Carried = [];
  for (const { index } of await everyItem((cursor) => registry.history({ kind: 'revocation', cursor }))) {
    const { bundle } = await registry.entry(index);
    const envelope = parseEnvelope(isObject(bundle) ? bundle.dsseEnvelope : undefined);
    const { kind, server, digest } = parseDecision(payloadOf(envelope));
    if (kind === 'revocation') carried.push({ id: payloadId(envelope), server, digest });
  }
  return carried;
}
