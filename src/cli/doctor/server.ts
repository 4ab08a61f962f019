// Why one server is allowed or refused.
import { checkTarget } from '../../client/check.js';
import { nextStepAfterExpiry } from '../../client/expired.js';
import { EMPTY_VIEW, Judge } from '../../client/guard/ruling.js';
import type { Home } from '../../client/home.js';
import type { Standing, StandingSource } from '../../client/standing.js';
import { fetchStatus } from '../../client/status/fresh.js';
import { launchOf, surroundingsOf } from '../../mcp/target.js';
import { someOf } from '../../snapshot/diff/names.js';
import { itemId } from '../../snapshot/item.js';
import { canonical } from '../../snapshot/json.js';
import type { Launch, Snapshot } from '../../snapshot/snapshot.js';
import { messageOf } from '../../trust/errors.js';
import type { EntryTarget } from '../hosts/entry-target.js';
import { check, type Check } from './check.js';

export async function* checkStanding(server: string, standing: Standing, home: Home): AsyncGenerator<Check> {
  const { approved, ended, revoked, observing } = standing;
  for (const { digest, approvers, expiresAt, terms, snapshot } of approved) {
    yield check('approval', 'ok', `${digest} by ${approvers.join(', ')}, until ${expiresAt.toISOString()}.`);
    const excluded = new Set([...terms.exclude, ...snapshot.uncaptured.map(({ id }) => id)]);
    if (excluded.size > 0)
      yield check(
        'approval',
        'warning',
        `It excludes ${someOf([...excluded])}, so those are hidden and refused.`,
      );
  }
  const isRevoked = revoked || ended[0]?.code === 'revoked';
  if (observing && !revoked)
    yield check('approval', 'warning', 'Observe mode is on: only what is revoked is refused.');
  if (approved.length > 0) return;

  // The standing may come from the cache, and the details then stay unknown.
  const status = await fetchStatus({ server, home }).catch(() => undefined);
  const [partial] = status?.verdict.partial ?? [];
  const reason = status?.revocations.findLast(({ statement }) => statement)?.statement?.reason;
  const result = observing && !isRevoked ? 'warning' : 'problem';
  if (partial)
    yield check(
      'approval',
      result,
      `${partial.digest} has ${partial.approvers.length} of the ${partial.needed} approvals that it needs. Ask another approver.`,
    );
  else if (isRevoked)
    yield check(
      'approval',
      result,
      `It was revoked${reason ? ` (${reason})` : ''}. Do not use it until an approver signs it again.`,
    );
  else if (ended.length > 0)
    yield check('approval', result, `It has expired. ${nextStepAfterExpiry(server, ended[0]?.digest)}`);
  else
    yield check(
      'approval',
      result,
      `Nothing is approved under the name "${server}". Check the name, or file it with \`toolvouch capture\`.`,
    );
}

/** Starts the server only if an approval names its launch, as the proxy does. */
export async function checkLive(
  server: string,
  { target, secrets }: EntryTarget,
  source: StandingSource,
): Promise<Check> {
  try {
    const standing = await source.load();
    const result = standing.observing ? 'warning' : 'problem';
    const { launch, machine } = surroundingsOf(target, secrets);
    if (!new Judge(launchOf(target), machine).judge(standing, EMPTY_VIEW).approval) {
      const approved = new Set(standing.approved.map(({ snapshot }) => launchText(snapshot.launch)));
      return check(
        'launch',
        result,
        `No approval names ${launchText(launch)}. Approved: ${[...approved].join(', ')}. Use that, or capture this one.`,
      );
    }
    const checked = await checkTarget(server, target, source, { secrets });
    if (!checked.refusal)
      return check('server', 'ok', `All that it shows is covered by ${checked.approval.digest}.`);
    const differing = someOf(differingIds(checked.approval?.snapshot, checked.shown));
    return check(
      'server',
      result,
      `It differs from what was approved: ${differing}. An approver sees the change with \`toolvouch diff ${server}\`, once a guard or \`toolvouch capture\` has filed it.`,
    );
  } catch (error) {
    return check('server', 'problem', messageOf(error));
  }
}

/** An agent may read this output, so an item that was never approved is counted and not named. */
function differingIds(approved: Snapshot | undefined, shown: Snapshot): string[] {
  const [before, after] = [approved?.items ?? [], shown.items];
  const [known, present] = [new Set(before.map(canonical)), new Set(after.map(canonical))];
  const approvedIds = new Set(before.map(itemId));
  const ids = new Set(
    [
      ...after.filter((item) => !known.has(canonical(item))),
      ...before.filter((item) => !present.has(canonical(item))),
    ].map(itemId),
  );
  const added = [...ids].filter((id) => !approvedIds.has(id)).length;
  return [...(added > 0 ? [`${added} new`] : []), ...[...ids].filter((id) => approvedIds.has(id))];
}

function launchText(launch: Launch | null): string {
  if (!launch) return 'a library guard with no launch';
  return `\`${'url' in launch ? launch.url : [launch.command, ...launch.args].join(' ')}\``;
}
