import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { namesLaunch } from '../../snapshot/launch.js';
import type { LiveItem, PromptArguments } from '../../snapshot/live.js';
import {
  digestOf,
  encodeSnapshot,
  parseSnapshot,
  type Digest,
  type Snapshot,
} from '../../snapshot/snapshot.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { ConnectionError, type Target } from '../connection.js';
import { ServerError } from '../exchange.js';
import { DeadlineError } from '../inquiry.js';
import { CLOCK_TICK_MS, START_DEADLINE_MS } from '../limits.js';
import { connectorOf, launchOf, surroundingsOf, type Connect } from '../target.js';
import { assemble, noteUnstable } from './assemble.js';
import { ENVELOPE_PROFILES, INITIALIZE_PROFILES } from './profiles.js';
import { UNLIKELY_ZONE, withTimezoneSlots } from './timezone.js';
import { HandshakeError, visit, type VisitPlan } from './visit.js';

export interface CaptureOptions {
  /** Arguments for prompts that branch on a value or that refuse made-up ones, by prompt name. */
  samples?: Record<string, PromptArguments[]>;
  /** Values to keep out of the snapshot, beyond those that are recognised as secrets. */
  secrets?: string[];
  /** Arguments that each user may replace with an absolute path of their own. */
  paths?: string[];
  /** Show what a stdio server writes to its standard error. */
  showStderr?: boolean;
}

export interface Captured {
  digest: Digest;
  snapshot: Snapshot;
  /** The canonical bytes, whose SHA-256 is the digest. */
  bytes: Uint8Array;
}

interface Visited {
  plan: VisitPlan;
  items: LiveItem[];
  endedAt: number;
}

/** Records all that a server shows, to several kinds of client, on connections of its own. It calls no tool. */
export async function capture(target: Target, options: CaptureOptions = {}): Promise<Captured> {
  const { captured, seen } = await captureLive(target, options);
  const unknown = Object.keys(options.samples ?? {}).find(
    (name) => !seen.some(({ id }) => id === `prompt:${name}`),
  );
  if (unknown === undefined) return captured;
  throw new UsageError(
    `There is a sample for "${unknown}", but the server lists no such prompt. Check the name.`,
  );
}

/** The same, with the items as this machine saw them. */
export async function captureLive(
  target: Target,
  options: CaptureOptions,
  alreadyExcluded: Iterable<string> = [],
): Promise<{ captured: Captured; seen: LiveItem[] }> {
  const surroundings = surroundingsOf(target, options.secrets, options.paths);
  const args = 'url' in target ? [] : (target.args ?? []);
  if (options.paths?.some((path) => !isAbsolute(path) || !args.includes(path))) {
    throw new UsageError(
      'A path that may vary must be absolute, and one whole argument of the command. Repeat it exactly.',
    );
  }
  if (!namesLaunch(surroundings.launch, launchOf(target), surroundings.machine)) {
    throw new UsageError(
      'A secret in the launch holds characters that could end its value. Percent-encode it, or pass it in an environment variable.',
    );
  }
  const stderr = options.showStderr ? 'inherit' : 'ignore';
  const samples = new Map(Object.entries(options.samples ?? {}));
  const failures: VisitPlan['failures'] = new Map([...alreadyExcluded].map((id) => [id, 'failed']));
  try {
    const connect = await connectorOf(target, stderr);
    const visits = await visitAll(connect, { samples, failures, secrets: surroundings.secrets });
    const fullest = visits.reduce((most, next) => (next.items.length > most.items.length ? next : most));

    if (fullest.items.some((item) => item.arguments))
      await sleep(Math.max(0, fullest.endedAt + CLOCK_TICK_MS - performance.now()));
    const again = (await visit(connect, fullest.plan)).items;
    noteUnstable(fullest.items, again, failures);
    const seen = withoutLiveResources(
      [...visits.flatMap(({ items }) => items), ...again],
      fullest.items,
      again,
    );
    const assembled = assemble(seen, failures, surroundings);

    const zone = surroundings.machine.get('timezone');
    if (!('url' in target) && zone && seen.some(({ pinned }) => pinned?.includes(zone))) {
      const moved = await connectorOf({ ...target, env: { ...target.env, TZ: UNLIKELY_ZONE } }, stderr);
      const elsewhere = await visit(moved, { ...fullest.plan, failures: new Map(failures) });
      assembled.items = withTimezoneSlots(
        assembled.items,
        zone,
        assemble(elsewhere.items, failures, surroundings).items,
      );
    }
    const bytes = encodeSnapshot({ launch: surroundings.launch, ...assembled });
    return { captured: { digest: digestOf(bytes), snapshot: parseSnapshot(bytes), bytes }, seen };
  } catch (error) {
    throw asRefusal(error instanceof HandshakeError ? error.cause : error);
  }
}

/** One at a time, because many servers take a lock or a port. */
async function visitAll(
  connect: Connect,
  common: Pick<VisitPlan, 'samples' | 'failures' | 'secrets'>,
): Promise<Visited[]> {
  const visits: Visited[] = [];
  let slowestStart = 0;
  let firstError: HandshakeError | undefined;
  for (const profiles of [INITIALIZE_PROFILES, ENVELOPE_PROFILES]) {
    const withoutDiscovery = visits.length === 0;
    // A server of the first era may meet `server/discover` with silence.
    const startDeadlineMs = withoutDiscovery
      ? START_DEADLINE_MS
      : Math.ceil(2 + (3 * slowestStart) / 1000) * 1000;
    for (const profile of profiles) {
      const plan = { ...common, profile, startDeadlineMs, withoutDiscovery };
      try {
        const { items, startMs } = await visit(connect, plan);
        visits.push({ plan, items, endedAt: performance.now() });
        slowestStart = Math.max(slowestStart, startMs);
      } catch (error) {
        if (!(error instanceof HandshakeError)) throw error;
        if (error.cause instanceof DeadlineError && visits.length === 0) throw error;
        firstError ??= error;
        // Only an answer says that this one profile is unwelcome. Anything else ends the era.
        if (profiles === INITIALIZE_PROFILES && error.cause instanceof ServerError) continue;
        if (profile !== profiles[0] && visits.length > 0 && !(error.cause instanceof ServerError))
          throw error;
        break;
      }
    }
  }
  if (firstError && visits.length === 0) throw firstError;
  return visits;
}

/** When resources come and go between two looks, only those that stayed are pinned, so that the digest holds still. */
function withoutLiveResources(seen: LiveItem[], first: LiveItem[], second: LiveItem[]): LiveItem[] {
  const resourcesOf = (items: LiveItem[]): Set<string | undefined> =>
    new Set(items.filter(({ kind }) => kind === 'resource').map(({ pinned }) => pinned));
  const [before, after] = [resourcesOf(first), resourcesOf(second)];
  if (before.size === after.size && [...before].every((resource) => after.has(resource))) return seen;
  return seen.filter(({ kind, pinned }) => kind !== 'resource' || (before.has(pinned) && after.has(pinned)));
}

function asRefusal(error: unknown): unknown {
  if (!(error instanceof ConnectionError || error instanceof ServerError)) return error;
  const code = error instanceof ConnectionError ? error.code : 'unreachable';
  return new Refusal(
    code,
    `The server could not be captured. ${error.message} Check that it works on its own, or add --verbose to see its log.`,
    { cause: error },
  );
}
