// in-toto Statements, in one byte form each, so that every reader of a payload sees the same thing.
import * as z from 'zod/mini';
import { canonical, nestsDeeperThan } from '../snapshot/json.js';
import { digestOf, hexOf, type Digest } from '../snapshot/snapshot.js';
import { MAX_STATEMENT_DEPTH } from './limits.js';
import { conform, malformed } from './shapes.js';

export const PREDICATE_TYPES = {
  approval: 'urn:toolvouch:approval:v1',
  rejection: 'urn:toolvouch:rejection:v1',
  revocation: 'urn:toolvouch:revocation:v1',
  policy: 'urn:toolvouch:policy:v1',
  status: 'urn:toolvouch:status:v1',
  usage: 'urn:toolvouch:usage:v1',
  export: 'urn:toolvouch:export:v1',
} as const;

export type StatementKind = keyof typeof PREDICATE_TYPES;

const KINDS = Object.keys(PREDICATE_TYPES) as StatementKind[];
const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';

/** What the subject is derived from. */
interface About {
  organisation: string;
  server?: string;
  digest?: Digest | null;
}

const outline = z.object({ predicateType: z.string(), predicate: z.unknown() });

export function encodeStatement(kind: StatementKind, predicate: About): Buffer {
  const name = predicate.server ?? predicate.organisation;
  // Only an approval has the snapshot as its subject: cosign 3.0 passes any statement about a file, whatever its type.
  const subject = (kind === 'approval' && predicate.digest) || digestOf(Buffer.from(`${kind} ${name}`));
  return Buffer.from(
    canonical({
      _type: STATEMENT_TYPE,
      subject: [{ name, digest: { sha256: hexOf(subject) } }],
      predicateType: PREDICATE_TYPES[kind],
      predicate,
    }),
  );
}

/** A statement whose kind is known and whose predicate is not yet checked. */
export interface Unread {
  kind: StatementKind;
  predicate: unknown;
  payload: Buffer;
}

export function openStatement(payload: Buffer, maxBytes: number): Unread {
  const fail = malformed('signed statement');
  if (payload.length > maxBytes) throw fail(`it is larger than ${maxBytes} bytes`);
  let value: unknown;
  try {
    value = JSON.parse(payload.toString());
  } catch {
    throw fail('it is not JSON');
  }
  if (nestsDeeperThan(value, MAX_STATEMENT_DEPTH)) throw fail('it nests too deep');
  const { predicateType, predicate } = conform(outline, value, fail);
  const kind = KINDS.find((known) => PREDICATE_TYPES[known] === predicateType);
  if (!kind) throw fail('its predicate type is unknown');
  return { kind, predicate, payload };
}

/** Encoding the predicate again checks the type and subject, and refuses repeated keys and unknown fields. */
export function readPredicate<Predicate extends About>(
  statement: Unread,
  kind: StatementKind,
  shape: z.ZodMiniType<Predicate>,
): Predicate {
  const predicate = conform(shape, statement.predicate, malformed(kind));
  if (!encodesTo(kind, predicate, statement.payload)) throw malformed(kind)('it is not in canonical form');
  return predicate;
}

function encodesTo(kind: StatementKind, predicate: About, payload: Buffer): boolean {
  try {
    return encodeStatement(kind, predicate).equals(payload);
  } catch {
    return false;
  }
}
