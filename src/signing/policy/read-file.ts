// Reads the file that write-file.ts writes. Every scalar is text until its field says otherwise,
// so that YAML's own guesses never turn a server called 1.10 into 1.1.
import { dirname, resolve } from 'node:path';
import { isMap, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import * as z from 'zod/mini';
import { readText } from '../../client/text-file.js';
import { isObject, type JsonObject } from '../../snapshot/json.js';
import { UsageError } from '../../trust/errors.js';
import type { Policy } from '../../trust/policy.js';
import { conform } from '../../trust/shapes.js';
import { parseDuration } from '../duration.js';
import { parsePublicKey } from '../key-text.js';
import { checkFulcioUrl } from '../keyless.js';
import { MAX_POLICY_FILE_BYTES } from '../limits.js';
import { nextPolicy } from './changes.js';
import { parseDate, parseEnd } from './date.js';

const QUOTE_ADVICE = 'A pattern that starts with * needs quotes, as in "*".';

const text = z.string();
const whole = z.pipe(
  text.check(z.regex(/^[1-9]\d{0,8}$/, 'must be a whole number, from 1')),
  z.transform(Number),
);
const flag = z.stringbool({
  truthy: ['true', 'yes'],
  falsy: ['false', 'no'],
  error: 'must be true or false',
});

/** A field with nothing after it is an empty list. */
function listOf<Member extends z.ZodMiniType>(member: Member): z.ZodMiniType<z.output<Member>[]> {
  return z.pipe(
    z.transform((value) => (value === '' || value === null ? [] : value)),
    z.array(member, 'must be a list, with each entry on a line that starts with "- "'),
  );
}

const fileShape = z.strictObject({
  organisation: text,
  version: whole,
  lasts: text,
  roots: z.strictObject({ threshold: whole, keys: listOf(text) }),
  approvers: listOf(
    z.strictObject({
      name: text,
      keys: z.optional(listOf(text)),
      identities: z.optional(listOf(z.strictObject({ issuer: text, subject: text }))),
      retired: z.optional(text),
      compromised: z.optional(flag),
    }),
  ),
  keyless: z.optional(z.strictObject({ fulcioUrl: text, trustedRoot: text })),
  rules: listOf(
    z.strictObject({
      servers: text,
      approvers: listOf(text),
      quorum: whole,
      maxApproval: text,
      requesterMayApprove: flag,
    }),
  ),
  observe: z.optional(listOf(z.strictObject({ servers: text, until: text }))),
  statusLasts: text,
  exportedStatusLasts: text,
});

export function parsePolicyFile(source: string, path: string, current: Policy, now: Date): Policy {
  const fail = (fault: string): UsageError => new UsageError(`${path} is not a valid policy: ${fault}.`);
  const file = conform(fileShape, parseYaml(source, path), fail);
  if (file.organisation !== current.organisation)
    throw fail(`its organisation is not ${current.organisation}`);
  if (file.version !== current.version + 1) {
    throw new UsageError(
      `${path} has version ${file.version}, but the next is ${current.version + 1}. Start again from \`toolvouch policy edit\`, so that you undo nobody's change.`,
    );
  }
  const at = (field: string): string => `${path}: ${field}`;
  const keysOf = (keys: string[], owner: string): string[] =>
    keys.map((key, position) => parsePublicKey(key, at(`key ${position + 1} of ${owner}`)));
  const { keyless } = file;
  const changes = {
    roots: { threshold: file.roots.threshold, keys: keysOf(file.roots.keys, 'the roots') },
    approvers: file.approvers.map(({ name, keys = [], identities = [], retired, compromised }) => ({
      name,
      keys: keysOf(keys, name),
      identities,
      retiredAt: retired === undefined ? undefined : parseDate(retired, at(`\`retired\` of ${name}`)),
      compromised: compromised || undefined,
    })),
    keyless: keyless && {
      fulcioUrl: checkFulcioUrl(keyless.fulcioUrl),
      trustedRoot: trustedRootIn(keyless.trustedRoot, path),
    },
    rules: file.rules.map(({ maxApproval, ...rule }) => ({
      ...rule,
      maxApprovalSeconds: parseDuration(maxApproval, at(`\`maxApproval\` of ${rule.servers}`)),
    })),
    observe: (file.observe ?? []).map(({ servers, until }) => ({
      servers,
      until: parseEnd(until, at(`\`until\` of ${servers}`), now),
    })),
    statusSeconds: parseDuration(file.statusLasts, at('`statusLasts`')),
    exportedStatusSeconds: parseDuration(file.exportedStatusLasts, at('`exportedStatusLasts`')),
  };
  return nextPolicy(current, changes, now, parseDuration(file.lasts, at('`lasts`')));
}

function parseYaml(source: string, path: string): unknown {
  if (Buffer.byteLength(source) > MAX_POLICY_FILE_BYTES) {
    throw new UsageError(
      `${path} is larger than ${MAX_POLICY_FILE_BYTES / 2 ** 20} MiB. Join rules with patterns.`,
    );
  }
  const lineCounter = new LineCounter();
  const document = parseDocument(source, {
    schema: 'failsafe',
    prettyErrors: false,
    lineCounter,
    logLevel: 'error',
    // The library's own check takes quadratic time.
    uniqueKeys: false,
  });
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) {
    const advice = fault.code === 'BAD_ALIAS' ? QUOTE_ADVICE : 'Correct it there.';
    throw new UsageError(
      `${path}, line ${lineCounter.linePos(fault.pos[0]).line}: ${fault.message}. ${advice}`,
    );
  }
  if (!isMap(document.contents)) {
    throw new UsageError(
      `${path} has no fields: it is empty or all comment, or its lines end in neither LF nor CRLF. Start from \`toolvouch policy edit\`.`,
    );
  }
  visit(document, {
    Map(_, { items }) {
      const names = new Set<string>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (names.has(String(key.value))) {
          throw new UsageError(
            `${path}, line ${lineCounter.linePos(key.range?.[0] ?? 0).line}: this field is given twice. Keep one.`,
          );
        }
        names.add(String(key.value));
      }
    },
  });
  try {
    return document.toJS();
  } catch {
    throw new UsageError(`${path} has a YAML alias that names nothing, or too many of them. ${QUOTE_ADVICE}`);
  }
}

/** The JSON itself, or the path of a file that holds it. Only the authorities and CT logs are kept. */
function trustedRootIn(value: string, policyPath: string): JsonObject {
  const json = value.trimStart().startsWith('{')
    ? value
    : readText(resolve(dirname(policyPath), value), MAX_POLICY_FILE_BYTES);
  try {
    const root: unknown = JSON.parse(json);
    if (isObject(root))
      return { certificateAuthorities: root.certificateAuthorities ?? [], ctlogs: root.ctlogs ?? [] };
  } catch {
    // Reported below, like JSON of the wrong kind.
  }
  throw new UsageError(
    `${policyPath}: \`trustedRoot\` must be a Sigstore trusted_root.json, or the path of one.`,
  );
}
