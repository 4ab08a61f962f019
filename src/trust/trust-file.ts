// trust.json: the one public file that an agent pins.
import * as z from 'zod/mini';
import { canonical } from '../snapshot/json.js';
import { digestOf, type Digest } from '../snapshot/snapshot.js';
import { UsageError } from './errors.js';
import { keyHint } from './keys.js';
import { MAX_TRUST_FILE_BYTES } from './limits.js';
import type { Policy, Roots } from './policy.js';
import * as shape from './shapes.js';

export interface Trust {
  registry: string;
  organisation: string;
  roots: Roots;
  minPolicyVersion: number;
}

const trustShape: z.ZodMiniType<Trust> = z.strictObject({
  registry: z.custom<string>(
    (value) => typeof value === 'string' && /^https?:\/\//i.test(value) && URL.canParse(value),
    'must be an http or https URL',
  ),
  organisation: shape.personName,
  roots: shape.roots,
  minPolicyVersion: shape.whole(1),
});

export function trustFor(registry: string, policy: Policy): Trust {
  return {
    registry,
    organisation: policy.organisation,
    roots: policy.roots,
    minPolicyVersion: policy.version,
  };
}

export function formatTrust(trust: Trust): string {
  return `${JSON.stringify(trust, null, 2)}\n`;
}

export function parseTrust(text: string, path: string): Trust {
  const fail = (fault: string): UsageError =>
    new UsageError(`${path} is not a trust file: ${fault}. Get a new copy, or run \`toolvouch join\`.`);
  if (text.length > MAX_TRUST_FILE_BYTES) throw fail('it is larger than 1 MiB');
  let value: unknown;
  try {
    // Trimming also drops a byte order mark.
    value = JSON.parse(text.trim());
  } catch {
    throw fail('it is not plain JSON in UTF-8, with no comments or trailing commas');
  }
  return shape.conform(trustShape, value, fail);
}

/** What a person compares, by another channel, before trusting an organisation. */
export function rootFingerprint({ threshold, keys }: Roots): Digest {
  return digestOf(Buffer.from(canonical({ threshold, keys: keys.map(keyHint).sort() })));
}
