// The next policy, and the changes that are common enough to need no editor.
import { hasRetired, isActive } from '../../trust/authority.js';
import { UsageError } from '../../trust/errors.js';
import { matchesPattern } from '../../trust/names.js';
import { checkPolicy, type Approver, type Policy, type Rule } from '../../trust/policy.js';

export type Changes = Partial<Omit<Policy, 'organisation' | 'version' | 'signedAt' | 'expiresAt'>>;

export function nextPolicy(
  current: Policy,
  changes: Changes,
  now: Date,
  seconds = lifetimeOf(current),
): Policy {
  const policy = checkPolicy({
    ...current,
    ...changes,
    version: current.version + 1,
    signedAt: now.toISOString(),
    expiresAt: new Date(now.getTime() + seconds * 1000).toISOString(),
  });
  if (changes.rules) checkEveryRuleApplies(policy.rules);
  return policy;
}

/** In seconds. A new policy lasts as long as the one before it, unless someone says otherwise. */
export function lifetimeOf({ signedAt, expiresAt }: Policy): number {
  return Math.ceil((Date.parse(expiresAt) - Date.parse(signedAt)) / 1000);
}

export function addApprover(
  { approvers, rules }: Policy,
  { name, key, servers, quorum }: { name: string; key: string; servers?: string[]; quorum?: number },
  now: Date,
): Changes {
  const known = approvers.find((person) => person.name === name);
  if (known && !isActive(known, now)) {
    throw new UsageError(
      `${name} is retired or compromised, so a new key would count for nothing. Use a new name.`,
    );
  }
  const patterns = rules.map((rule) => rule.servers);
  const chosen = servers ?? (rules.length === 1 && (!known || quorum) ? patterns : []);
  if ((chosen.length === 0 && (!known || quorum)) || chosen.some((pattern) => !patterns.includes(pattern))) {
    throw new UsageError(
      `Name each rule that ${name} joins with --servers. The rules are for: ${patterns.join(', ')}`,
    );
  }
  return {
    approvers: known
      ? approvers.map((person) => (person === known ? { ...person, keys: [...person.keys, key] } : person))
      : [...approvers, { name, keys: [key], identities: [] }],
    rules: rules.map((rule) =>
      chosen.includes(rule.servers)
        ? { ...rule, approvers: [...new Set([...rule.approvers, name])], quorum: quorum ?? rule.quorum }
        : rule,
    ),
  };
}

/** An earlier retirement stays: moving it later would give weight to what was signed in between. */
export function retire(policy: Policy, name: string, now: Date): Changes {
  return changeApprover(policy, name, (person) =>
    hasRetired(person, now) ? person : { ...person, retiredAt: now.toISOString() },
  );
}

export function markCompromised(policy: Policy, name: string): Changes {
  return changeApprover(policy, name, (person) => ({ ...person, compromised: true }));
}

export function observe(policy: Policy, servers: string, until: string, now: Date): Changes {
  if (Date.parse(until) <= now.getTime()) throw new UsageError('--until is in the past. Give a later date.');
  return { observe: [...policy.observe.filter((period) => period.servers !== servers), { servers, until }] };
}

export function enforce(policy: Policy, servers: string): Changes {
  const patterns = policy.observe.map((period) => period.servers);
  if (patterns.includes(servers))
    return { observe: policy.observe.filter((period) => period.servers !== servers) };
  throw new UsageError(`Observe mode has no entry for ${servers}. It has: ${patterns.join(', ') || 'none'}`);
}

function changeApprover(
  { approvers }: Policy,
  name: string,
  change: (person: Approver) => Approver,
): Changes {
  const names = approvers.map((person) => person.name);
  if (!names.includes(name))
    throw new UsageError(`The policy has no approver ${name}. It has: ${names.join(', ')}`);
  return { approvers: approvers.map((person) => (person.name === name ? change(person) : person)) };
}

/** A strict rule under a lax one would look like protection and give none. */
function checkEveryRuleApplies(rules: readonly Rule[]): void {
  const names = new Set<string>();
  const patterns: string[] = [];
  for (const { servers } of rules) {
    const earlier = names.has(servers)
      ? servers
      : patterns.find((pattern) => matchesPattern(pattern, servers));
    if (earlier) {
      throw new UsageError(
        `The rule for ${servers} would never apply, because the rule for ${earlier} matches first. Move it up, or remove it.`,
      );
    }
    if (servers.includes('*')) patterns.push(servers);
    else names.add(servers);
  }
}
