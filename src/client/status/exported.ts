// A status saved to a file, for a host that cannot reach the registry. The policy gives it a longer life.
import { statSync } from 'node:fs';
import { delimiter } from 'node:path';
import * as z from 'zod/mini';
import { envelopeShape, type Envelope } from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import { readPolicy } from '../../trust/policy.js';
import { conform } from '../../trust/shapes.js';
import { readStatus } from '../../trust/status.js';
import { verifyStatus } from '../../trust/verify-status.js';
import { readText } from '../text-file.js';
import { checkpointOf, storedForm, type Taken } from './intake.js';
import { MAX_EXPORT_BYTES } from './limits.js';
import type { ServerMemory } from './server-memory.js';

const EXPORT_FORMAT = 'toolvouch.status/v1';

export interface StatusExport {
  status: Envelope;
  /** Oldest first, so that a host with any earlier trust.json can follow them. */
  policies: Envelope[];
  /** The bytes of the approved snapshots, as text. */
  snapshots: string[];
}

const exportShape: z.ZodMiniType<StatusExport> = z.object({
  format: z.literal(EXPORT_FORMAT),
  status: envelopeShape,
  policies: z.array(envelopeShape),
  snapshots: z.array(z.string()),
});

export function formatExport(content: StatusExport): string {
  const text = `${JSON.stringify({ format: EXPORT_FORMAT, ...content })}\n`;
  if (Buffer.byteLength(text) <= MAX_EXPORT_BYTES) return text;
  throw new UsageError(
    `The status and its snapshots are larger than ${MAX_EXPORT_BYTES / 2 ** 20} MiB. Revoke the digests that are no longer in use.`,
  );
}

/** Changes when a file in TOOLVOUCH_STATUS does. */
export function exportsStamp(): string {
  const stamps = exportPaths().map((path) => {
    const file = statSync(path, { throwIfNoEntry: false });
    return [path, file?.ino, file?.size, file?.ctimeMs];
  });
  return stamps.join();
}

/** Verifies the files in TOOLVOUCH_STATUS that are for this server. */
export async function takeExports(memory: ServerMemory): Promise<(Taken & { snapshots: string[] })[]> {
  const { organisation, server } = memory;
  const taken = [];
  for (const path of exportPaths()) {
    const { status: envelope, policies, snapshots } = readExport(path);
    const claimed = readStatus(envelope);
    if (claimed.server !== server) continue;
    const trusted = await organisation.learnPolicies([...policies, claimed.policy.envelope]);
    const status = verifyStatus(claimed, trusted, server);
    await memory.learnRevocations(status.revocations, status.checkpoint.origin);
    await organisation.learnCheckpoint(checkpointOf(status), trusted, undefined);
    taken.push({
      status,
      stored: storedForm(status, readPolicy(claimed.policy.envelope).version),
      snapshots,
    });
  }
  return taken;
}

function exportPaths(): string[] {
  return (process.env.TOOLVOUCH_STATUS ?? '').split(delimiter).filter(Boolean);
}

function readExport(path: string): StatusExport {
  const fail = (): UsageError =>
    new UsageError(
      `${path}, named in TOOLVOUCH_STATUS, is not an exported status. Write it again with \`toolvouch status SERVER --out FILE\`.`,
    );
  const text = readText(path, MAX_EXPORT_BYTES);
  try {
    return conform(exportShape, JSON.parse(text), fail);
  } catch {
    throw fail();
  }
}
