// Each bundle must be the one that its entry gives, with a true proof and a true timestamp.
import { verify, type KeyObject } from 'node:crypto';
import { checkInclusion } from '../../log/check.js';
import { treeOf, type Checkpoint } from '../../log/checkpoint.js';
import { decodeHashes } from '../../log/hash.js';
import { stampedBundle } from '../../trust/bundle.js';
import { MAX_PROOF_HASHES } from '../../trust/limits.js';
import { STAMPS_IN_FLIGHT } from '../limits.js';
import { unsound } from '../record.js';
import { badEntry } from '../replay.js';
import type { DecisionStep } from '../step.js';
import { bundleLine, FILES } from './format.js';

// The rest of the line is spelled again and compared, so these two need no parser.
const STAMP = /"signedEntryTimestamp":"([\w+/=]*)"/;
const PROOF = /"hashes":\[([\w+/=",]*)\]/;

export interface SignedCheckpoint extends Checkpoint {
  note: string;
}

export class BundleCheck {
  readonly #stamps: { name: string; holds: Promise<boolean> }[] = [];

  constructor(private readonly logKey: KeyObject) {}

  /** Call `settle` when `isBusy`, and before trusting any outcome. */
  check(
    line: string | undefined,
    step: DecisionStep,
    leaf: Buffer,
    under: SignedCheckpoint,
    name: string,
  ): void {
    if (line === undefined) throw unsound(`Its bundle is missing from ${FILES.bundles}.`);
    const stamp = Buffer.from(STAMP.exec(line)?.[1] ?? '', 'base64');
    const proof = decodeHashes(
      PROOF.exec(line)?.[1]
        ?.match(/[^",]+/g)
        ?.slice(0, MAX_PROOF_HASHES) ?? [],
    );
    const { entry, index, loggedAt } = step;
    const proved = { entry, index, integratedTime: loggedAt.getTime() / 1000, proof };
    let stamped: Buffer = Buffer.alloc(0);
    const bundle = stampedBundle(proved, under.note, this.logKey, (bytes) => ((stamped = bytes), stamp));
    if (bundleLine(step, bundle) !== line) throw unsound(`It differs from its bundle in ${FILES.bundles}.`);
    if (!checkInclusion(leaf, index, treeOf(under), proof)) {
      throw unsound('Its bundle does not prove that it stands at this place in the log.');
    }
    const holds = new Promise<boolean>((resolve) =>
      verify('sha256', stamped, this.logKey, stamp, (error, valid) => resolve(!error && valid)),
    );
    this.#stamps.push({ name, holds });
  }

  get isBusy(): boolean {
    return this.#stamps.length >= STAMPS_IN_FLIGHT;
  }

  async settle(): Promise<void> {
    for (const { name, holds } of this.#stamps.splice(0)) {
      if (!(await holds)) throw badEntry(name, unsound("The log key did not sign its bundle's timestamp."));
    }
  }
}
