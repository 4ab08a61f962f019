import * as z from 'zod/mini';
import type { Digest } from '../../snapshot/snapshot.js';
import { parseEnvelope, payloadOf, signersOf, type Envelope } from '../../trust/envelope.js';
import type { Policy } from '../../trust/policy.js';
import * as shape from '../../trust/shapes.js';
import { encodeStatement, openStatement, readPredicate } from '../../trust/statement.js';
import { MAX_MANIFEST_BYTES } from '../limits.js';
import { parseJson, unsound } from '../record.js';
import type { Scope } from '../scope.js';
import { FILES, type FileName } from './format.js';

export interface Manifest {
  organisation: string;
  exportedAt: string;
  /** It narrows the bundles, the snapshots and the reports' texts, and never the entries or the seals. */
  scope: Scope;
  /** One signed note for each log. */
  checkpoints: string[];
  /** Reports that were committed before this time, in milliseconds, have expired. */
  heldSince: number;
  files: Record<FileName, Digest>;
}

const time = shape.whole(-1e14, 1e15);

const manifestShape: z.ZodMiniType<Manifest> = z.strictObject({
  organisation: shape.personName,
  exportedAt: shape.time,
  scope: z.strictObject({
    server: z.optional(shape.serverName),
    from: z.optional(time),
    to: z.optional(time),
    standing: z.optional(z.boolean()),
  }),
  checkpoints: z.array(z.string()),
  heldSince: time,
  files: z.record(z.enum(Object.values(FILES)), shape.digest),
});

export function manifestText(manifest: Manifest, sign: (payload: Buffer) => Envelope): string {
  return envelopeText(sign(encodeStatement('export', manifest)));
}

export function openManifest(text: string, policy: Policy): Manifest {
  const envelope = parseEnvelope(parseJson(text));
  if (envelopeText(envelope) !== text) throw unsound('It has been edited.');
  if (signersOf(envelope, [policy.log.key]).length === 0) {
    throw unsound(
      `It is not signed by the log key of policy ${policy.version}, the last in ${FILES.policies}.`,
    );
  }
  const manifest = readPredicate(
    openStatement(payloadOf(envelope), MAX_MANIFEST_BYTES),
    'export',
    manifestShape,
  );
  if (manifest.organisation !== policy.organisation) throw unsound("It is another organisation's.");
  return manifest;
}

/** The signature does not cover the envelope's own spelling, so there is only one. */
function envelopeText(envelope: Envelope): string {
  const sig = Buffer.from(envelope.signatures[0]?.sig ?? '', 'base64').toString('base64');
  const payload = payloadOf(envelope).toString('base64');
  return `${JSON.stringify({ payloadType: envelope.payloadType, payload, signatures: [{ sig }] })}\n`;
}
