import { Refusal } from '../../trust/refusal.js';

export type MisconductKind =
  'fork' | 'rollback' | 'bad-entry' | 'withheld-revocation' | 'lost-revocation' | 'wrong-status';

/** The registry did what a sound one never does. `evidence` holds what it signed or served. */
export class Misconduct extends Refusal {
  constructor(
    readonly kind: MisconductKind,
    message: string,
    readonly evidence: object,
  ) {
    super(kind === 'fork' || kind === 'rollback' ? 'forked' : 'invalid', message);
  }
}
