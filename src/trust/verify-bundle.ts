// Reads a decision from a bundle. It shows who signed what; whether they may is for quorum.ts and admission.ts.
import { X509Certificate } from 'node:crypto';
import { bundleFromJSON } from '@sigstore/bundle';
import { toSignedEntity, type SignedEntity } from '@sigstore/verify';
import * as z from 'zod/mini';
import { parseCheckpoint, type Checkpoint } from '../log/checkpoint.js';
import type { Digest } from '../snapshot/snapshot.js';
import { BUNDLE_TYPE, unloggedBundle, type BundleJson } from './bundle.js';
import { parseDecision, type Decision } from './decision.js';
import { leafOf, type Entry } from './entry.js';
import { envelopeShape, isSignedOnlyBy, PAYLOAD_TYPE, payloadId, payloadOf } from './envelope.js';
import { keyKind } from './keys.js';
import { CLOCK_SKEW_MS, MAX_LOG_ENTRIES, MAX_PEM_LENGTH } from './limits.js';
import type { Policy } from './policy.js';
import { Refusal } from './refusal.js';
import { conform, list, malformed, text } from './shapes.js';
import { signersOfPolicy, type Identified } from './signers.js';

export interface Signed {
  entry: Entry;
  decision: Decision;
  approver: string;
  /** The payload's hash. */
  id: Digest;
  /** Equal for one statement by one person, whichever key they used and however the signature is encoded. */
  dedupeKey: string;
}

export interface Logged extends Signed {
  index: number;
  loggedAt: Date;
  /** The checkpoint under which the entry was proved, and its signed note. */
  checkpoint: Checkpoint;
  note: string;
  bundle: BundleJson;
}

const fail = malformed('bundle');

// Unknown fields are dropped: another signer's key ids and timestamps play no part.
const bundleShape: z.ZodMiniType<BundleJson> = z.object({
  mediaType: z.literal(BUNDLE_TYPE),
  dsseEnvelope: envelopeShape,
  verificationMaterial: z.object({
    publicKey: z.optional(z.object({ hint: text(MAX_PEM_LENGTH) })),
    certificate: z.optional(z.object({ rawBytes: text(MAX_PEM_LENGTH) })),
    tlogEntries: z.optional(list(z.unknown(), MAX_LOG_ENTRIES)),
  }),
});

/** A bundle that is about to be logged. Entries of other logs in it are ignored. */
export function openSubmission(value: unknown, policy: Policy, now: Date): Signed {
  const bundle = conform(bundleShape, value, fail);
  bundle.verificationMaterial.tlogEntries = [];
  const entity = entityOf(bundle);
  return readSigned(bundle, signersOfPolicy(policy).at(entity, now), policy, now);
}

const checkedAhead = new WeakSet<Entry>();

/** Spares `openEntry` its signature check, by making it on another thread. What fails here is left for it to refuse. */
export async function checkAhead(entry: Entry): Promise<void> {
  const { envelope, verifier } = entry;
  // Only for P-256 is the library's check the same as this one. It asks more of an Ed25519 signature.
  if (!verifier || keyKind(verifier) !== 'p256' || envelope.payloadType !== PAYLOAD_TYPE) return;
  if (await isSignedOnlyBy(envelope, verifier)) checkedAhead.add(entry);
}

/** An entry of a log that the caller replays. It costs one signature check, where a bundle costs three. */
export function openEntry(entry: Entry, policy: Policy, loggedAt: Date): Signed {
  const bundle = attempt(() => unloggedBundle(entry));
  const signed = checkedAhead.delete(entry)
    ? readSigned(bundle, signersOfPolicy(policy).holderOf(entry.verifier ?? ''), policy, loggedAt)
    : openSubmission(bundle, policy, loggedAt);
  if (signed.entry.verifier !== entry.verifier) throw fail('its verifier is not in canonical form');
  return signed;
}

/** A bundle with its proof of inclusion in the policy's log. */
export function verifyBundle(value: unknown, policy: Policy, now: Date): Logged {
  const bundle = conform(bundleShape, value, fail);
  const entity = entityOf(bundle);
  const [logEntry, ...others] = entity.tlogEntries;
  const proof = logEntry?.inclusionProof;
  if (!proof || !logEntry.inclusionPromise || others.length > 0)
    throw fail('it needs one proved and stamped log entry');
  const signer = signersOfPolicy(policy).ofLogged(entity);

  const note = proof.checkpoint?.envelope ?? '';
  const checkpoint = parseCheckpoint(note);
  if (checkpoint?.origin !== policy.log.origin) throw fail("its checkpoint is not of the policy's log");
  const agrees =
    proof.treeSize === String(checkpoint.size) &&
    proof.rootHash.toString('base64') === checkpoint.root &&
    proof.logIndex === logEntry.logIndex;
  if (!agrees) throw fail('its proof disagrees with its checkpoint or entry');

  const loggedAt = new Date(Number(logEntry.integratedTime) * 1000);
  checkNotAfter(
    loggedAt.getTime(),
    now,
    'The log entry is dated in the future. Check this clock and that of the registry.',
  );
  const signed = readSigned(bundle, signer, policy, loggedAt);
  if (!leafOf(signed.entry).equals(logEntry.canonicalizedBody))
    throw fail('its log entry is for another envelope');
  return { ...signed, index: Number(logEntry.logIndex), loggedAt, checkpoint, note, bundle };
}

function entityOf(bundle: BundleJson): SignedEntity {
  const { publicKey, certificate } = bundle.verificationMaterial;
  if (!publicKey === !certificate) throw fail('it needs either a key or a certificate');
  return attempt(() => toSignedEntity(bundleFromJSON(bundle)));
}

function readSigned(
  bundle: BundleJson,
  { approver, key }: Identified,
  policy: Policy,
  loggedAt: Date,
): Signed {
  const payload = payloadOf(bundle.dsseEnvelope);
  const decision = parseDecision(payload);
  if (decision.organisation !== policy.organisation) {
    throw new Refusal(
      'invalid',
      `The ${decision.kind} is for another organisation. Check trust.json, and sign again.`,
    );
  }
  // No clock takes part in a revocation, so a wrong one must not hold it up.
  if (decision.kind !== 'revocation')
    checkNotAfter(
      Date.parse(decision.signedAt),
      loggedAt,
      `The ${decision.kind} is dated after its log entry. Check the signer's clock.`,
    );
  // Base64 has several spellings of the same bytes, and the log keeps one.
  const envelope = {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString('base64'),
    signatures: bundle.dsseEnvelope.signatures.map(({ sig }) => ({
      sig: Buffer.from(sig, 'base64').toString('base64'),
    })),
  };
  const certificate = Buffer.from(bundle.verificationMaterial.certificate?.rawBytes ?? '', 'base64');
  const verifier = key ?? attempt(() => new X509Certificate(certificate).toString());
  const id = payloadId(envelope);
  return { entry: { envelope, verifier }, decision, approver, id, dedupeKey: `${id} ${approver}` };
}

function checkNotAfter(time: number, bound: Date, message: string): void {
  if (!(time <= bound.getTime() + CLOCK_SKEW_MS)) throw new Refusal('invalid', message);
}

function attempt<Value>(parse: () => Value): Value {
  try {
    return parse();
  } catch {
    throw fail('it is not a Sigstore bundle with one signature');
  }
}
