// Verifies an evidence export with nothing but the auditor's own trust file.
import { openCheckpoint, parseCheckpoint, type Checkpoint } from '../../log/checkpoint.js';
import { digestOf, type Digest } from '../../snapshot/snapshot.js';
import { publicKeyOf } from '../../trust/keys.js';
import type { Policy } from '../../trust/policy.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { LogCopy, parseSnapshotLine } from '../copy.js';
import { MAX_LINE_BYTES, MAX_MANIFEST_BYTES, MAX_SNAPSHOT_LINE_BYTES } from '../limits.js';
import { ObservePeriods, type ObservePeriod } from '../observing.js';
import { PolicyChain } from '../policies.js';
import { parseEntryLine, refusalAt, unsound } from '../record.js';
import { badEntry, entryName, Replay } from '../replay.js';
import { bearsOn, type Scope } from '../scope.js';
import { ApprovedPeriods, type ApprovedPeriod } from '../approved-periods.js';
import type { DecisionStep, Step } from '../step.js';
import type { Gap } from '../usage/gaps.js';
import { BundleCheck, type SignedCheckpoint } from './check-bundles.js';
import { ReportCheck } from './check-reports.js';
import type { Contents } from './contents.js';
import { FILES, MANIFEST, stepLine, trustedRootText, type FileName } from './format.js';
import type { Lines } from './lines.js';
import { openManifest, type Manifest } from './manifest.js';
import { checkExtends, type Since } from './since.js';

export interface Audited {
  organisation: string;
  exportedAt: string;
  scope: Scope;
  entries: Record<Step['kind'] | 'all', number>;
  checkpoint: SignedCheckpoint;
  /** The earlier checkpoint that the record extends. Null means that it is unanchored. */
  anchor: Checkpoint | null;
  /** In the period that `--at` asked about, or else at the end of the scope. */
  approved: ApprovedPeriod[];
  observed: ObservePeriod[];
  /** The agents' own claims. */
  usage: ReportCheck['totals'] & { gaps: Gap[] };
  notes: string[];
}

/** Throws a `Refusal` that names the first bad entry or file. */
export async function auditEvidence(path: string, trust: Trust, since?: Since): Promise<Audited> {
  const copy = await LogCopy.open(path);
  try {
    const litter = await copy.contents.checkOnly([...Object.values(FILES), MANIFEST]);
    const policy = await lastPolicy(copy.contents, trust);
    const text = (await copy.contents.bytes(MANIFEST, MAX_MANIFEST_BYTES)).toString();
    const manifest = within(MANIFEST, () => openManifest(text, policy));
    const audited = await new Audit(copy, trust, policy, manifest, since).run();
    if (litter.length > 0)
      audited.notes.push(`Ignored, as files that macOS adds by itself: ${litter.join(', ')}.`);
    return audited;
  } finally {
    copy.close();
  }
}

/** The policies come first, to learn which key must have signed the manifest. */
async function lastPolicy(contents: Contents, trust: Trust): Promise<Policy> {
  const chain = new PolicyChain(trust);
  const lines = contents.lines(FILES.policies, MAX_LINE_BYTES);
  for (let number = 1, line; (line = await lines.take()) !== undefined; number++) {
    const text = line;
    within(`Line ${number} of ${FILES.policies}`, () => chain.add(parseEntryLine(text).entry.envelope));
  }
  return within(FILES.policies, () => (chain.checkPinned(), chain.current.policy));
}

function within<Value>(place: string, check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    throw refusalAt(`${place} does not verify.`, error);
  }
}

/** Reads the files side by side, so that each entry meets all that belongs to it. */
class Audit {
  readonly #replay: Replay;
  readonly #lines: Record<'entries' | 'policies' | 'bundles' | 'snapshots' | 'reports', Lines>;
  readonly #checkpoints: SignedCheckpoint[];
  readonly #bundles: BundleCheck;
  readonly #reports: ReportCheck;
  readonly #snapshots = new Set<Digest>();
  #earlier: Lines | undefined;

  constructor(
    private readonly copy: LogCopy,
    trust: Trust,
    private readonly policy: Policy,
    private readonly manifest: Manifest,
    private readonly since: Since | undefined,
  ) {
    const lines = (name: FileName, limit = MAX_LINE_BYTES): Lines => copy.contents.lines(name, limit);
    const logKey = publicKeyOf(policy.log.key);
    this.#replay = new Replay(trust);
    this.#lines = {
      entries: lines(FILES.entries),
      policies: lines(FILES.policies),
      bundles: lines(FILES.bundles),
      snapshots: lines(FILES.snapshots, MAX_SNAPSHOT_LINE_BYTES),
      reports: lines(FILES.reports),
    };
    this.#checkpoints = manifest.checkpoints.map((note) => {
      const checkpoint = openCheckpoint(note, logKey);
      if (!checkpoint) throw unsound(`A checkpoint in ${MANIFEST} is not signed by the log key.`);
      return { ...checkpoint, note };
    });
    this.#bundles = new BundleCheck(logKey);
    this.#reports = new ReportCheck(this.#lines.reports, manifest);
    this.#earlier = since?.entries;
  }

  async run(): Promise<Audited> {
    const { organisation, exportedAt, scope } = this.manifest;
    const now = Date.parse(exportedAt);
    await this.#checkSmallFiles();
    const entries = { all: 0, policy: 0, approval: 0, rejection: 0, revocation: 0, usage: 0 };
    const approved = new ApprovedPeriods(scope, now);
    const observed = new ObservePeriods(scope);
    try {
      for await (const step of this.copy.feed(this.#replay, this.#lines.entries)) {
        await this.#check(step);
        if (this.#bundles.isBusy) await this.#bundles.turn();
        entries.all += 1;
        entries[step.kind] += 1;
        approved.take(step);
        observed.take(step);
      }
    } finally {
      // A bad timestamp belongs to an earlier entry than whatever else failed.
      await this.#bundles.settle();
    }
    await this.#checkEnds();
    return {
      organisation,
      exportedAt,
      scope,
      entries,
      checkpoint: this.#checkpoints.at(-1) as SignedCheckpoint,
      anchor: this.since ? checkExtends(this.#replay, this.since.checkpoint) : null,
      approved: approved.finish(),
      observed: observed.finish(),
      usage: { ...this.#reports.totals, gaps: this.#reports.gaps.finish(now) },
      notes: this.#replay.notes,
    };
  }

  async #check(step: Step): Promise<void> {
    const name = entryName(step.index, this.#replay.logs.length);
    try {
      if (this.#earlier) await this.#compareWithEarlier(step, this.#earlier);
      if (step.kind === 'usage') await this.#reports.check(step);
      else if (step.kind !== 'policy') await this.#checkDecision(step, name);
      else if ((await this.#lines.policies.take()) !== stepLine(step)) {
        throw unsound(`It differs from its copy in ${FILES.policies}.`);
      }
    } catch (error) {
      throw badEntry(name, error);
    }
  }

  async #checkDecision(step: DecisionStep, name: string): Promise<void> {
    const { decision, loggedAt } = step;
    if (!bearsOn(this.manifest.scope, decision, loggedAt)) return;
    const { lastLeaf, logs } = this.#replay;
    const under = this.#checkpoints[logs.length - 1];
    if (!under) throw unsound(`${MANIFEST} has no checkpoint of its log.`);
    this.#bundles.check(await this.#lines.bundles.take(), step, lastLeaf, under, name);
    if (decision.kind !== 'approval' || this.#snapshots.has(decision.digest)) return;
    this.#snapshots.add(decision.digest);
    const line = await this.#lines.snapshots.take();
    const found = line === undefined ? undefined : within(FILES.snapshots, () => parseSnapshotLine(line));
    if (found?.digest !== decision.digest)
      throw unsound(`Its snapshot is not in its place in ${FILES.snapshots}.`);
  }

  async #compareWithEarlier(step: Step, earlier: Lines): Promise<void> {
    if ((await earlier.take()) !== stepLine(step)) {
      throw new Refusal(
        'forked',
        'It differs from that entry in the earlier copy: history has been rewritten.',
      );
    }
    const end = parseCheckpoint(this.since?.checkpoint ?? '');
    if (end?.origin === this.#replay.log.origin && end.size === this.#replay.log.size)
      this.#earlier = undefined;
  }

  async #checkSmallFiles(): Promise<void> {
    const expected = [
      [FILES.checkpoint, this.manifest.checkpoints.at(-1) ?? ''],
      [FILES.trustedRoot, trustedRootText(this.policy)],
    ] as const;
    for (const [name, text] of expected) {
      const digest = digestOf(await this.copy.contents.bytes(name, MAX_LINE_BYTES));
      this.#checkSigned(name, digest);
      if (digest !== digestOf(Buffer.from(text))) throw unsound(`${name} is not the one that the log gives.`);
    }
  }

  async #checkEnds(): Promise<void> {
    const { logs, nextName } = this.#replay;
    if ((await this.#lines.entries.peek()) !== undefined) {
      throw badEntry(nextName, unsound('It has been added after the signed checkpoint.'));
    }
    const agree = (checkpoint: Checkpoint, at: number): boolean =>
      logs[at]?.size === checkpoint.size && logs[at].extends(checkpoint);
    if (logs.length !== this.#checkpoints.length || !this.#checkpoints.every(agree)) {
      throw unsound(`The entries do not give the checkpoints in ${MANIFEST}.`);
    }
    for (const lines of Object.values(this.#lines))
      this.#checkSigned(lines.name as FileName, await lines.finish());
  }

  #checkSigned(name: FileName, digest: Digest): void {
    if (digest !== this.manifest.files[name])
      throw unsound(`${name} is not the file that ${MANIFEST} signs.`);
  }
}
