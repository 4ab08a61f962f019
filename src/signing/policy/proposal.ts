// A policy on its way round the holders of the root keys. It carries the policies before it, so that a machine
// with trust.json and no network can verify what it would replace.
import type { KeyObject } from 'node:crypto';
import * as z from 'zod/mini';
import type { Home } from '../../client/home.js';
import { recall } from '../../client/status/fresh.js';
import {
  envelopeShape,
  parseEnvelope,
  PAYLOAD_TYPE,
  payloadOf,
  signEnvelope,
  type Envelope,
} from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import {
  followPolicies,
  handoverTallies,
  rootSigners,
  type Tally,
  type TrustedPolicy,
} from '../../trust/policy-chain.js';
import { encodePolicy, readPolicy, type Policy } from '../../trust/policy.js';
import { conform } from '../../trust/shapes.js';
import { rootFingerprint } from '../../trust/trust-file.js';
import { registryOf } from '../../client/api/from-home.js';

const FORMAT = 'toolvouch.proposal/v1';

export interface Proposal {
  /** Verified. */
  current: TrustedPolicy;
  next: Policy;
  /** `next`, with the signatures so far. */
  envelope: Envelope;
  /** The policies that changed the root keys, then the current one. */
  history: Envelope[];
}

const fileShape = z.strictObject({
  format: z.literal(FORMAT),
  policy: envelopeShape,
  history: z.array(envelopeShape),
});

export async function propose(home: Home, current: TrustedPolicy, next: Policy): Promise<Proposal> {
  const envelope = {
    payloadType: PAYLOAD_TYPE,
    payload: encodePolicy(next).toString('base64'),
    signatures: [],
  };
  const history: Envelope[] = [];
  let roots: string | undefined;
  for (const earlier of (await registryOf(home).policies()).map(parseEnvelope)) {
    const policy = readPolicy(earlier);
    if (policy.version < current.policy.version && rootFingerprint(policy.roots) !== roots)
      history.push(earlier);
    roots = rootFingerprint(policy.roots);
  }
  return { current, next, envelope, history: [...history, current.envelope] };
}

export function isProposalText(text: string): boolean {
  return text.includes(`"${FORMAT}"`);
}

export function proposalText({ envelope, history }: Proposal): string {
  return `${JSON.stringify({ format: FORMAT, policy: envelope, history }, null, 2)}\n`;
}

/** It asks no registry. */
export function parseProposal(home: Home, text: string, path: string): Proposal {
  const fail = (fault: string): UsageError => new UsageError(`${path} is damaged: ${fault}. Get a new copy.`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw fail('it is not plain JSON');
  }
  const { policy: envelope, history } = conform(fileShape, value, fail);
  const current = followPolicies(home.trust(), recall({ home }).policy, history);
  const next = readPolicy(envelope);
  if (next.organisation !== current.policy.organisation) throw fail("it is another organisation's");
  if (next.version !== current.policy.version + 1) {
    throw new UsageError(
      `${path} proposes version ${next.version}, but version ${current.policy.version} is in force. For a further change, start from \`toolvouch policy edit\`.`,
    );
  }
  return { current, next, envelope, history };
}

/** One for each set of root keys that must agree. */
export function talliesOf({ current, next, envelope }: Proposal): (Tally & { which: 'current' | 'new' })[] {
  const [before, after] = handoverTallies(current.policy.roots, next, envelope);
  const rotates = rootFingerprint(before.roots) !== rootFingerprint(after.roots);
  return [{ ...before, which: 'current' }, ...(rotates ? [{ ...after, which: 'new' as const }] : [])];
}

export function isFullySigned(proposal: Proposal): boolean {
  return talliesOf(proposal).every(({ isMet }) => isMet);
}

export function signProposal(proposal: Proposal, rootKey: KeyObject): Proposal {
  return withSignatures(proposal, signEnvelope(payloadOf(proposal.envelope), rootKey));
}

/** Keeps one signature for each root key, so that copies can be merged in any order and any number of times. */
export function withSignatures(proposal: Proposal, other: Envelope): Proposal {
  const { current, next, envelope } = proposal;
  if (other.payload !== envelope.payload) {
    throw new UsageError(
      'These files hold different policies. Each holder must sign a copy of the same proposal file.',
    );
  }
  const roots = { threshold: 1, keys: [...current.policy.roots.keys, ...next.roots.keys] };
  const byKey = new Map<string, Envelope['signatures'][number]>();
  for (const signature of [...envelope.signatures, ...other.signatures]) {
    const [key] = rootSigners({ ...envelope, signatures: [signature] }, roots);
    if (key) byKey.set(key, signature);
  }
  return { ...proposal, envelope: { ...envelope, signatures: [...byKey.values()] } };
}
