// What the root holders need of the current log to start the next. It needs no log key, which may be lost.
import type { Handover } from '../../client/api/types.js';
import type { Db, State } from '../store/tables.js';
import type { Heads } from './heads.js';
import { revocationsOf } from './new-log.js';
import { loadProofs } from './tree.js';

export async function handoverOf(db: Db, heads: Heads, state: State): Promise<Handover> {
  if (state.entries === 0) return { policyVersion: 0, checkpoint: null, revocations: [] };
  const tip = await heads.tipAt(state);
  const { size, root } = await loadProofs(db, tip, []);
  return {
    policyVersion: state.policy_version,
    checkpoint: { origin: tip.policy.log.origin, size, root: root.toString('base64') },
    revocations: (await revocationsOf(db, tip)).map(({ id, server, digest }) => ({ id, server, digest })),
  };
}
