// The fields that several formats share, and the one way in which a shape is checked.
import * as z from 'zod/mini';
import { ORIGIN, ROOT } from '../log/checkpoint.js';
import { isDigest, type Digest } from '../snapshot/snapshot.js';
import { keyHint, keyKind } from './keys.js';
import { MAX_DURATION_SECONDS, MAX_PEM_LENGTH, MAX_PROOF_HASHES, MAX_ROOT_KEYS } from './limits.js';
import { NAME, PERSON } from './names.js';
import { Refusal } from './refusal.js';

export function text(most: number): z.ZodMiniString<string> {
  const error = `must be text of 1 to ${most} characters`;
  return z
    .string(error)
    .check(z.refine((value) => value.trim() !== '' && value.length <= most && value.isWellFormed(), error));
}

export function matching(pattern: RegExp, error: string): z.ZodMiniString<string> {
  return z.string(error).check(z.regex(pattern, error));
}

export function whole(least: number, most = Number.MAX_SAFE_INTEGER): z.ZodMiniNumber<number> {
  const error = `must be a whole number ${most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`}`;
  return z
    .number(error)
    .check(z.refine((value) => Number.isInteger(value) && value >= least && value <= most, error));
}

export function list<Member extends z.ZodMiniType>(member: Member, most: number): z.ZodMiniArray<Member> {
  return z.array(member, 'must be a list').check(z.maxLength(most, `must hold at most ${most} entries`));
}

export const serverName = matching(NAME, "must be a server's name: up to 128 letters, digits and . _ -");
export const personName = matching(PERSON, 'must be a name of up to 128 letters, digits and . _ - @ +');
export const origin = matching(ORIGIN, 'must have the form `NAME - DIGITS`');
export const digest = z.custom<Digest>(
  (value) => typeof value === 'string' && isDigest(value),
  'must be `sha256:` and 64 hex digits',
);
export const time = z.iso.datetime('must be a time in UTC, such as 2030-01-31T12:00:00Z');
export const seconds = whole(1, MAX_DURATION_SECONDS);
export const hash = matching(ROOT, 'must be a SHA-256 hash in base64');
export const proof = list(hash, MAX_PROOF_HASHES);
export const consistency = z.object({ root: hash, proof });
export const checkpoint = z.strictObject({ origin, size: whole(1), root: hash });

export const publicKey = z.custom<string>(
  (value) => typeof value === 'string' && value.length <= MAX_PEM_LENGTH && keyKind(value) !== undefined,
  'must be a public key in PEM form: P-256, Ed25519, or RSA of at least 2048 bits',
);

export const roots = z
  .strictObject({ threshold: whole(1, MAX_ROOT_KEYS), keys: list(publicKey, MAX_ROOT_KEYS) })
  .check(
    z.refine(({ keys }) => new Set(keys.map(keyHint)).size === keys.length, 'holds one key twice'),
    z.refine(({ threshold, keys }) => threshold <= keys.length, 'has fewer keys than its threshold'),
  );

/** The value, or else `fail` is given the first fault in words, such as "rules.0.quorum must be…". */
export function conform<Value>(
  shape: z.ZodMiniType<Value>,
  value: unknown,
  fail: (fault: string) => Error,
): Value {
  const result = shape.safeParse(value);
  if (result.success) return result.data;
  const issue = result.error.issues[0];
  const place = issue?.path.join('.') || 'it';
  if (issue?.code === 'unrecognized_keys') {
    throw fail(`${place} has the unknown field ${JSON.stringify(issue.keys[0]?.slice(0, 64))}`);
  }
  throw fail(
    `${place} ${issue?.message.startsWith('Invalid') === false ? issue.message : 'is missing or malformed'}`,
  );
}

/** For signed evidence. The fault goes in `cause`: it can quote the evidence, and a refusal may reach a model. */
export function malformed(what: string): (fault: string) => Refusal {
  return (fault) =>
    new Refusal('invalid', `The ${what} is malformed. If a newer release wrote it, upgrade toolvouch.`, {
      cause: fault,
    });
}
