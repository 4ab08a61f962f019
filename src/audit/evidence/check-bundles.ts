// Each bundle must be the one that its entry gives, with a true proof and a true timestamp.
import { verify, type KeyObject } from 'node:crypto';
import { InclusionCheck } from '../../log/check.js';
import { treeOf, type Checkpoint } from '../../log/checkpoint.js';
import { leafHash } from '../../log/hash.js';
import { stampedBundle } from '../../trust/bundle.js';
import { MAX_PROOF_HASHES } from '../../trust/limits.js';
import { STAMPS_IN_FLIGHT } from '../limits.js';
import { unsound } from '../record.js';
import { badEntry } from '../replay.js';
import type { DecisionStep } from '../step.js';
import { bundleLine, FILES } from './format.js';

// The rest of the line is spelled again and compared, so these two need no parser.
const STAMP = /"signedEntryTimestamp":"([\w+/=]*)"/;
const PROOF = /"hashes":\["([^\]]*)"\]/;

export interface SignedCheckpoint extends Checkpoint {
  note: string;
}

export class BundleCheck {
  readonly #waiting: { name: string; stamped: Buffer; stamp: Buffer }[] = [];
  #underWay: { name: string; holds: Promise<boolean> }[] = [];
  #inclusion: { under: SignedCheckpoint; check: InclusionCheck } | undefined;

  constructor(private readonly logKey: KeyObject) {}

  /** Call `turn` when `isBusy`, and `settle` before trusting any outcome. */
  check(
    line: string | undefined,
    step: DecisionStep,
    leaf: Buffer,
    under: SignedCheckpoint,
    name: string,
  ): void {
    if (line === undefined) throw unsound(`Its bundle is missing from ${FILES.bundles}.`);
    const stamp = Buffer.from(STAMP.exec(line)?.[1] ?? '', 'base64');
    const hashes = PROOF.exec(line)?.[1]?.split('","', MAX_PROOF_HASHES) ?? [];
    const { entry, index, loggedAt } = step;
    const proved = { entry, index, integratedTime: loggedAt.getTime() / 1000, hashes, leaf };
    let stamped: Buffer = Buffer.alloc(0);
    const bundle = stampedBundle(proved, under, this.logKey, (bytes) => ((stamped = bytes), stamp));
    if (bundleLine(step, bundle) !== line) throw unsound(`It differs from its bundle in ${FILES.bundles}.`);
    if (this.#inclusion?.under !== under)
      this.#inclusion = { under, check: new InclusionCheck(treeOf(under)) };
    if (!this.#inclusion.check.holds(leafHash(leaf), index, hashes)) {
      throw unsound('Its bundle does not prove that it stands at this place in the log.');
    }
    this.#waiting.push({ name, stamped, stamp });
  }

  get isBusy(): boolean {
    return this.#waiting.length >= STAMPS_IN_FLIGHT;
  }

  /** Hands the waiting timestamps to other threads, once those have finished the last lot. */
  async turn(): Promise<void> {
    for (const { name, holds } of this.#underWay) {
      if (!(await holds)) throw badEntry(name, unsound("The log key did not sign its bundle's timestamp."));
    }
    this.#underWay = this.#waiting.splice(0).map(({ name, stamped, stamp }) => ({
      name,
      holds: new Promise((resolve) =>
        verify('sha256', stamped, this.logKey, stamp, (error, valid) => resolve(!error && valid)),
      ),
    }));
  }

  async settle(): Promise<void> {
    await this.turn();
    await this.turn();
  }
}
