import * as z from 'zod/mini';
import { isObject, type JsonObject } from '../snapshot/json.js';
import { certificateTrust } from './certificate-trust.js';
import { keyHint, keyKind } from './keys.js';
import { MAX_APPROVERS, MAX_KEYS_PER_APPROVER, MAX_RULES, MAX_TICKET_LENGTH } from './limits.js';
import { PATTERN } from './names.js';
import type { Policy } from './policy.js';
import * as shape from './shapes.js';

const pattern = shape.matching(PATTERN, "must be a server's name, with * for any run of characters");
const flag = z.boolean('must be true or false');
const claim = shape.text(MAX_TICKET_LENGTH);

const approver = z.strictObject({
  name: shape.personName,
  keys: shape.list(shape.publicKey, MAX_KEYS_PER_APPROVER),
  identities: shape.list(z.strictObject({ issuer: claim, subject: claim }), MAX_KEYS_PER_APPROVER),
  retiredAt: z.optional(shape.time),
  compromised: z.optional(flag),
});

const rule = z.strictObject({
  servers: pattern,
  approvers: shape.list(shape.personName, MAX_APPROVERS),
  quorum: shape.whole(1, MAX_APPROVERS),
  maxApprovalSeconds: shape.seconds,
  requesterMayApprove: flag,
});

const previousLog = z.strictObject({
  checkpoint: shape.checkpoint,
  kept: z.optional(z.nullable(shape.checkpoint)),
  revocations: z.array(
    z.strictObject({ id: shape.digest, server: shape.serverName, digest: z.nullable(shape.digest) }),
  ),
});

const trustedRoot = z.custom<JsonObject>(
  (value) => isObject(value) && certificateTrust(value) !== undefined,
  'must be a Sigstore trusted root with a certificate authority, and a `validFor.start` on each authority and CT log',
);

export const policyShape: z.ZodMiniType<Policy> = z
  .strictObject({
    organisation: shape.personName,
    version: shape.whole(1),
    signedAt: shape.time,
    expiresAt: shape.time,
    roots: shape.roots,
    log: z.strictObject({ origin: shape.origin, key: shape.publicKey, previous: z.optional(previousLog) }),
    approvers: shape.list(approver, MAX_APPROVERS),
    rules: shape.list(rule, MAX_RULES),
    observe: shape.list(z.strictObject({ servers: pattern, until: shape.time }), MAX_RULES),
    statusSeconds: shape.seconds,
    exportedStatusSeconds: shape.seconds,
    keyless: z.optional(z.strictObject({ fulcioUrl: claim, trustedRoot })),
  })
  .check((context) => {
    const message = contradictionIn(context.value);
    if (message) context.issues.push({ code: 'custom', message, input: context.value });
  });

function contradictionIn(policy: Policy): string | undefined {
  const { approvers, log } = policy;
  if (Date.parse(policy.expiresAt) <= Date.parse(policy.signedAt)) return 'must expire after it is signed';
  if (keyKind(log.key) !== 'p256') return 'must have a P-256 log key';
  if (log.previous?.checkpoint.origin === log.origin) return 'cites its own log as the previous one';

  const approverKeys = approvers.flatMap(({ keys }) => keys.map(keyHint));
  const identities = approvers.flatMap((it) =>
    it.identities.map(({ issuer, subject }) => JSON.stringify([issuer, subject])),
  );
  if (repeats(approvers.map(({ name }) => name.toLowerCase()))) return 'names one approver twice';
  if (repeats(approverKeys) || repeats(identities)) return "lists one approver's key or identity twice";
  // The registry holds the log key, and must not be able to approve.
  if ([...approverKeys, ...policy.roots.keys.map(keyHint)].includes(keyHint(log.key))) {
    return "uses the log key as a root key or an approver's key";
  }
  if (identities.length > 0 && !policy.keyless) return 'names an identity, but has no `keyless` trust root';

  const names = new Set(approvers.map(({ name }) => name));
  for (const { servers, approvers: allowed, quorum } of policy.rules) {
    const stranger = allowed.find((name) => !names.has(name));
    if (stranger) return `has a rule for ${servers} that names ${stranger}, who is not among the approvers`;
    if (new Set(allowed).size < quorum)
      return `has a rule for ${servers} with fewer approvers than its quorum`;
  }
  return undefined;
}

function repeats(values: string[]): boolean {
  return new Set(values).size < values.length;
}
