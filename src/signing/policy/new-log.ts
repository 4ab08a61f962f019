// The way back from a fork or an old backup: a new log that cites the last checkpoint and keeps every revocation.
import type { Home } from '../../client/home.js';
import { recall } from '../../client/status/fresh.js';
import { newOrigin, type Checkpoint } from '../../log/checkpoint.js';
import { toCarry } from '../../trust/new-log.js';
import type { Policy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import { registryOf } from '../../client/api/from-home.js';
import type { Changes } from './changes.js';

export async function rotateLogKey(home: Home, { log }: Policy): Promise<Changes> {
  return { log: { ...log, key: await registryOf(home).createLogKey() } };
}

/** A restored registry may have lost what this home remembers, so both are asked. */
export async function startNewLog(home: Home, { organisation, log, version }: Policy): Promise<Changes> {
  const registry = registryOf(home);
  const seen = recall({ home });
  // Nothing in it is signed: a revocation only takes away, and the root holders see each line.
  const { checkpoint: served, revocations: logged, policyVersion } = await registry.handover();
  const [last] = [...seen.checkpoints, served]
    .filter((checkpoint): checkpoint is Checkpoint => checkpoint?.origin === log.origin)
    .sort((a, b) => b.size - a.size);
  if (!last) {
    throw new Refusal(
      'invalid',
      "Neither the registry nor this machine has a checkpoint of the policy's log. Use a machine that has approved something.",
    );
  }
  const revocations = toCarry([...(log.previous?.revocations ?? []), ...seen.revocations, ...logged]);
  const checkpoint = { origin: last.origin, size: last.size, root: last.root };
  // The root keys must state any loss, or an audit could not tell it from a rewrite.
  const kept = served?.root === last.root && policyVersion === version ? undefined : served;
  return {
    log: {
      origin: newOrigin(organisation),
      key: await registry.createLogKey(),
      previous: { checkpoint, kept, revocations },
    },
  };
}
