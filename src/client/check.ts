import { captureLive, type CaptureOptions } from '../mcp/capture/capture.js';
import { sampleIn } from '../mcp/capture/probes.js';
import type { Target } from '../mcp/connection.js';
import { launchOf, surroundingsOf } from '../mcp/target.js';
import type { LiveItem } from '../snapshot/live.js';
import { SNAPSHOT_FORMAT, type Snapshot } from '../snapshot/snapshot.js';
import { Refusal } from '../trust/refusal.js';
import { refusal } from './guard/errors.js';
import { EMPTY_VIEW, hasDrift, Judge, signedProbes } from './guard/ruling.js';
import type { Approved, StandingSource } from './standing.js';

export type Checked =
  | { refusal: undefined; approval: Approved }
  /** `approval` is the closest one, and `shown` is its snapshot with the differences in place. */
  | { refusal: Refusal; approval: Approved | undefined; shown: Snapshot };

/** A guard's check, once, of all that a server shows to any client. Any drift fails it, whatever the terms let a guard do. */
export async function checkTarget(
  server: string,
  target: Target,
  source: StandingSource,
  options: CaptureOptions,
): Promise<Checked> {
  const { launch, machine } = surroundingsOf(target, options.secrets, options.paths);
  const judge = new Judge(launchOf(target), machine);
  const standing = await source.load();
  const before = judge.judge(standing, EMPTY_VIEW);
  if (!before.coverage) {
    // As in the proxy, a launch that no approval names is not started.
    const [approval] = standing.approved;
    const shown: Snapshot = {
      format: SNAPSHOT_FORMAT,
      items: [],
      uncaptured: [],
      ...approval?.snapshot,
      launch,
    };
    return { refusal: refusal(server, before.code ?? 'unapproved'), approval, shown };
  }

  const prompts = standing.approved.flatMap(({ snapshot }) =>
    snapshot.items.filter(({ content }) => content),
  );
  const samples = Object.fromEntries(
    prompts.map(({ name }) => [
      name,
      prompts.filter((prompt) => prompt.name === name).map(({ content }) => sampleIn(content?.probe)),
    ]),
  );
  const { captured, seen } = await captureLive(target, { ...options, samples }, before.excluded);
  // Every capture tries the markers, but a sample belongs only to the approval that signs it.
  const isSampled = (item: LiveItem): boolean => Object.keys(sampleIn(item.arguments)).length > 0;
  const items = seen.filter((item) => item.kind !== 'resource' && !isSampled(item));
  const probed = seen.filter((item) => item.arguments);
  const ruling = judge.judge(await source.load(), {
    items,
    probed,
    listed: ['tool', 'prompt', 'resourceTemplate', 'skill', 'event'],
  });
  const { approval, coverage, code } = ruling;
  if (!approval || !coverage || hasDrift(ruling)) {
    const shown =
      coverage?.amended(new Set([...ruling.uncoveredIds, ...ruling.missing]), captured.snapshot) ??
      captured.snapshot;
    return { refusal: refusal(server, code ?? 'changed'), approval, shown };
  }
  if (signedProbes(ruling, items).some(({ id }) => !probed.some((content) => content.id === id))) {
    throw new Refusal(
      'unreachable',
      `A pinned prompt of "${server}" gave no content. Check that the server works, and try again.`,
    );
  }
  return { refusal: undefined, approval };
}
