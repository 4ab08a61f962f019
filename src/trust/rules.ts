// What a policy says of one server.
import { matchesPattern } from './names.js';
import type { Policy, Rule } from './policy.js';

/** Undefined when nobody may approve the server. */
export function ruleFor(policy: Policy, server: string): Rule | undefined {
  return policy.rules.find((rule) => matchesPattern(rule.servers, server));
}

/** When observe mode ends for the server, in milliseconds. Zero if the policy never had it on. */
export function observedUntil(policy: Policy, server: string): number {
  return policy.observe
    .filter(({ servers }) => matchesPattern(servers, server))
    .reduce((end, { until }) => Math.max(end, Date.parse(until)), 0);
}
