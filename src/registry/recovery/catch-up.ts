// Takes what a restored database lacks from a monitor's folder or an evidence export.
import type { LogCopy } from '../../audit/copy.js';
import { Replay } from '../../audit/replay.js';
import type { Step } from '../../audit/step.js';
import { parseCheckpoint } from '../../log/checkpoint.js';
import { UsageError } from '../../trust/errors.js';
import { leafOf } from '../../trust/entry.js';
import { Refusal } from '../../trust/refusal.js';
import type { Trust } from '../../trust/trust-file.js';
import { Heads } from '../log/heads.js';
import { reviseLapses } from '../log/lapses.js';
import { recordPolicy } from '../log/policies.js';
import { decisionDraft, entryOf, plainDraft } from '../log/rows.js';
import { reviseShortfalls } from '../log/shortfalls.js';
import { logsBefore, type LogSpan } from '../log/spans.js';
import { append } from '../log/tree.js';
import { addServer, closeApprovedRequests, closeRequest, requestOf } from '../requests/queue.js';
import { hasSnapshot, storeSnapshot } from '../requests/snapshots.js';
import { stateOf } from '../store/hold.js';
import type { Db } from '../store/tables.js';

/** Inside a write, with no hold. The copy is known to be sound only once this returns its replay. */
export async function catchUp(db: Db, copy: LogCopy, trust: Trust | undefined): Promise<Replay> {
  const heads = new Heads(db);
  const before = await stateOf(db);
  const former = before.entries > 0 ? await heads.tipAt(before) : undefined;
  for await (const { digest, bytes } of copy.snapshots()) await storeSnapshot(db, digest, bytes);
  const replay = new Replay(trust);
  let first = former?.policy;
  const meeting = await meetingLog(db, before.entries, copy);
  const steps = copy.feed(replay);
  for await (const step of meeting ? aligned(steps, meeting) : steps) {
    first ??= step.policy;
    if (step.position < before.entries) await checkSame(db, step);
    else await enter(db, step);
  }
  const [tip, now] = [await heads.tipAt(await stateOf(db)), new Date()];
  await reviseLapses(db, tip, first ?? tip.policy, now);
  await reviseShortfalls(db, tip, now);
  await closeApprovedRequests(db, tip, now);
  return replay;
}

/** The backup's log that the copy ends in, or else its last. */
async function meetingLog(db: Db, entries: number, copy: LogCopy): Promise<LogSpan | undefined> {
  const logs = await logsBefore(db, entries);
  const end = parseCheckpoint(copy.checkpoint);
  return logs.find(({ policy }) => policy.log.origin === end?.origin) ?? logs.at(-1);
}

/**
 * The steps from the start of `meeting` on, at the backup's positions. Of the logs before it, a monitor may hold
 * what the registry lost, and the policy that starts it already binds what was kept.
 */
async function* aligned(steps: AsyncIterable<Step>, meeting: LogSpan): AsyncGenerator<Step> {
  let shift: number | undefined;
  for await (const step of steps) {
    if (step.policy.log.origin === meeting.policy.log.origin) shift ??= meeting.log - step.position;
    if (shift !== undefined) yield { ...step, position: step.position + shift };
  }
  if (shift === undefined) throw differ(meeting.log);
}

async function checkSame(db: Db, { position, entry }: Step): Promise<void> {
  const row = await db
    .selectFrom('entries')
    .select('entry')
    .where('position', '=', position)
    .executeTakeFirstOrThrow();
  if (!leafOf(entryOf(row)).equals(leafOf(entry))) throw differ(position);
}

function differ(position: number): Refusal {
  return new Refusal(
    'forked',
    `The copy and the backup differ at position ${position}, so they are not of one history. Nothing was changed. Check that both are this registry's.`,
  );
}

async function enter(db: Db, step: Step): Promise<void> {
  const { position, index, entry, policy, loggedAt } = step;
  const at = { log: position - index, size: index };
  if (step.kind === 'policy') {
    await recordPolicy(db, at, { policy, envelope: entry.envelope }, loggedAt);
  } else if (step.kind === 'usage') {
    await append(db, at, plainDraft('usage', entry, `${step.commitment.reports} reports`, loggedAt));
  } else {
    const { decision } = step;
    if (decision.kind === 'approval' && !(await hasSnapshot(db, decision.digest))) {
      throw new UsageError(
        `The copy lacks the snapshot ${decision.digest}. Nothing was changed. Use a monitor's folder, or an export with no filter.`,
      );
    }
    await addServer(db, decision.server);
    await append(db, at, decisionDraft(step, policy, loggedAt));
    const request = decision.kind === 'rejection' && (await requestOf(db, decision.server, decision.digest));
    if (request) await closeRequest(db, request, 'rejected');
  }
}
