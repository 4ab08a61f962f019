// What an export is about.
import type { UseCount } from '../client/usage/report.js';
import { isoTime } from '../time/text.js';
import type { Decision } from '../trust/decision.js';
import { UsageError } from '../trust/errors.js';
import { checkServerName } from '../trust/names.js';
import { parsePeriod } from './dates.js';

/** Times are in milliseconds, and both ends are included. */
export interface Scope {
  server?: string;
  from?: number;
  to?: number;
  /** It asks what was approved in the period, and not what happened in it. */
  standing?: boolean;
}

export interface ScopeWords {
  server?: string;
  from?: string;
  to?: string;
  at?: string;
}

export function parseScope({ server, from, to, at }: ScopeWords, now: Date): Scope {
  const scope: Scope = server === undefined ? {} : { server: checkServerName(server) };
  if (at !== undefined) {
    if (from !== undefined || to !== undefined) throw new UsageError('Give either "at", or "from" and "to".');
    const { start, end } = parsePeriod(at, now);
    if (start > now.getTime())
      throw new UsageError(`${isoTime(start)} has not come yet. Give an earlier time.`);
    return { ...scope, from: start, to: end, standing: true };
  }
  if (from !== undefined) scope.from = parsePeriod(from, now).start;
  if (to !== undefined) scope.to = parsePeriod(to, now).end;
  if ((scope.from ?? -Infinity) > (scope.to ?? Infinity)) {
    throw new UsageError('The period ends before it begins. Swap "from" and "to".');
  }
  return scope;
}

export function coversServer(scope: Scope, server: string): boolean {
  return scope.server === undefined || scope.server === server;
}

export function overlaps({ from = -Infinity, to = Infinity }: Scope, start: number, end = start): boolean {
  return start <= to && end >= from;
}

/** A clock that was set back can put a count's last time before its first. */
export function coversUse(scope: Scope, { firstAt, lastAt }: UseCount): boolean {
  const times = [Date.parse(firstAt), Date.parse(lastAt)];
  return overlaps(scope, Math.min(...times), Math.max(...times));
}

/** Whether the decision was made in the scope, or is an approval that could have stood in it. */
export function bearsOn(scope: Scope, decision: Decision, loggedAt: Date): boolean {
  const end = decision.kind === 'approval' ? Date.parse(decision.expiresAt) : loggedAt.getTime();
  return coversServer(scope, decision.server) && overlaps(scope, loggedAt.getTime(), end);
}

export function describeScope({ server, from, to, standing }: Scope): string {
  const period =
    from !== undefined && from === to
      ? `at ${isoTime(from)}`
      : `from ${from === undefined ? 'the start' : isoTime(from)} to ${to === undefined ? 'the end' : isoTime(to)}`;
  return `${standing ? 'what was approved for ' : ''}${server ? `the server ${server}` : 'every server'}, ${period}`;
}

/** The period whose approvals are listed: the one that was asked about, or else the scope's last moment. */
export function standingScope(scope: Scope, now: number): Scope & { from: number; to: number } {
  const to = Math.min(scope.to ?? now, now);
  return { ...scope, from: scope.standing ? Math.min(scope.from ?? to, to) : to, to };
}
