// Whether an approval names an entry's launch. Nothing is started, so drift in metadata is left to the guard.
import { EMPTY_VIEW, Judge } from '../client/guard/ruling.js';
import type { Home } from '../client/home.js';
import type { Standing } from '../client/standing.js';
import { openStanding } from '../client/status/source.js';
import { machineOf } from '../mcp/target.js';
import type { Digest, Launch } from '../snapshot/snapshot.js';
import { Refusal } from '../trust/refusal.js';
import type { ConfigEntry } from './config/entry.js';
import type { Machine } from './hosts.js';
import { STATUSES_AT_ONCE } from './limits.js';
import { expand } from './variables.js';
import { optionValue } from './wrapping/invocation.js';
import type { Route } from './wrapping/route.js';

export interface LaunchApproval {
  state: 'approved' | 'unapproved' | 'changed' | 'revoked' | 'expired' | 'unchecked';
  digest?: Digest;
  /** Whether observe mode lets it through all the same. */
  observing: boolean;
  note?: string;
}

export type StandingsByServer = ReadonlyMap<string, Standing | Refusal>;

/** As a guard would learn them, so a fresh cache or an exported status serves too. */
export async function loadStandings(servers: Iterable<string>, home: Home): Promise<StandingsByServer> {
  const standings = new Map<string, Standing | Refusal>();
  const waiting = [...new Set(servers)];
  const work = async (): Promise<void> => {
    for (let server = waiting.pop(); server !== undefined; server = waiting.pop()) {
      const source = openStanding({ server, home });
      try {
        standings.set(server, await source.load());
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        standings.set(server, error);
      } finally {
        source.close();
      }
    }
  };
  await Promise.all(Array.from({ length: STATUSES_AT_ONCE }, work));
  return standings;
}

export function approvalOf(
  entry: ConfigEntry,
  route: Route,
  standings: StandingsByServer,
  machine: Machine,
): LaunchApproval {
  const standing = standings.get(route.server);
  if (!standing || standing instanceof Refusal) return { state: 'unchecked', observing: false };
  const unset = new Set<string>();
  // CI has no secrets. What stands in for one matches a slot of the approved launch, and nothing else.
  const launch = launchOf(route, machine, (text) =>
    expand(text, entry, machine, (variable, startsText) => {
      unset.add(variable);
      return startsText ? '/unset-variable' : 'unset-variable';
    }),
  );
  const { code, approval, observing } = new Judge(launch, machineOf()).judge(standing, EMPTY_VIEW);
  if (approval) return { state: 'approved', digest: approval.digest, observing };
  if (code !== 'changed') return { state: code as LaunchApproval['state'], observing };
  const note =
    unset.size > 0
      ? `No approval names its launch, which depends on ${[...unset].join(', ')}. Set that, and scan again.`
      : `"${route.server}" is approved with another command or URL.`;
  return { state: code, observing, note };
}

function launchOf(
  { words, options, env }: Route,
  machine: Machine,
  expanded: (text: string) => string,
): Launch {
  const [command, ...args] = words.map(expanded);
  if (command !== undefined) return { command, args };
  const variable = optionValue(options, '--url-env') ?? '';
  const url = expanded(optionValue(options, '--url') ?? env[variable] ?? machine.environment[variable] ?? '');
  return { url: URL.canParse(url) ? new URL(url).href : url };
}
