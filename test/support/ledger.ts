// An organisation in memory, with every private key. It admits anything: nothing here checks what it signs or logs.
import { generateKeyPairSync } from 'node:crypto';
import { newOrigin, signCheckpoint } from '../../src/log/checkpoint.js';
import { proveInclusion } from '../../src/log/prove.js';
import { digestOf, encodeSnapshot } from '../../src/snapshot/snapshot.js';
import { DEFAULT_TERMS } from '../../src/snapshot/terms.js';
import { loggedBundle } from '../../src/trust/bundle.js';
import { encodeDecision } from '../../src/trust/decision.js';
import { leafOf } from '../../src/trust/entry.js';
import { payloadId, signEnvelope } from '../../src/trust/envelope.js';
import { publicPem } from '../../src/trust/keys.js';
import { encodePolicy, firstPolicy } from '../../src/trust/policy.js';
import { signStatus } from '../../src/trust/status.js';
import { MemoryLog } from './memory-log.js';

export const HOUR = 60 * 60 * 1000;
export const DAY = 24 * HOUR;
export const APPROVERS = ['first-approver', 'second-approver', 'third-approver'];

export function newKey() {
  return generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
}

export function signPolicy(policy, rootKeys) {
  const envelopes = rootKeys.map((key) => signEnvelope(encodePolicy(policy), key));
  return { ...envelopes[0], signatures: envelopes.flatMap(({ signatures }) => signatures) };
}

/** The other valid encoding of a P-256 signature: (r, n - s). */
export function malleate(entry) {
  const order = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;
  const der = Buffer.from(entry.envelope.signatures[0].sig, 'base64');
  const r = der.subarray(2, 4 + der[3]);
  const hex = (order - BigInt(`0x${der.subarray(6 + der[3]).toString('hex')}`)).toString(16);
  const bytes = Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex');
  const s = bytes[0] & 0x80 ? Buffer.concat([Buffer.of(0), bytes]) : bytes;
  const sig = Buffer.concat([Buffer.of(0x30, r.length + s.length + 2), r, Buffer.of(2, s.length), s]);
  return { ...entry, envelope: { ...entry.envelope, signatures: [{ sig: sig.toString('base64') }] } };
}

export class Ledger {
  rootKeys = [newKey()];
  logKey = newKey();
  keys = Object.fromEntries(APPROVERS.map((name) => [name, newKey()]));
  snapshots = new Map();
  /** Every signed policy, across logs. */
  policies = [];
  /** The current log's `{ entry, index, integratedTime, decision? }`. */
  records = [];
  log = new MemoryLog();
  policy;

  /** `edit` may change the first policy, which has the three approvers and a quorum of one. */
  constructor({ organisation = 'example', edit = undefined } = {}) {
    const [rootKey] = this.rootKeys;
    const approver = { name: APPROVERS[0], key: this.keys[APPROVERS[0]] };
    const policy = firstPolicy({ organisation, rootKey, logKey: this.logKey, approver, now: new Date() });
    policy.approvers = APPROVERS.map((name) => ({
      name,
      keys: [publicPem(this.keys[name])],
      identities: [],
    }));
    policy.rules[0].approvers = [...APPROVERS];
    edit?.(policy);
    this.#enact(policy, this.rootKeys);
  }

  get trusted() {
    return { policy: this.policy, envelope: this.policies.at(-1) };
  }

  get checkpoint() {
    const { range } = this.log;
    return { origin: this.policy.log.origin, size: range.size, root: range.root().toString('base64') };
  }

  get note() {
    return signCheckpoint(this.checkpoint, this.logKey);
  }

  /** Stores the bytes of a snapshot, or one that holds a single tool with this description. */
  snapshot(content) {
    const value = { name: 'search', description: content, inputSchema: { type: 'object' } };
    const bytes = Buffer.isBuffer(content)
      ? content
      : encodeSnapshot({ launch: null, items: [{ kind: 'tool', name: 'search', value }], uncaptured: [] });
    this.snapshots.set(digestOf(bytes), bytes);
    return digestOf(bytes);
  }

  /** A signed decision that is not yet logged. */
  sign(kind, server, digest, { by = APPROVERS[0], key = this.keys[by], lasts = 90 * DAY, ...fields } = {}) {
    const now = new Date();
    const seen = this.decisions('revocation', server).filter(({ decision }) =>
      [null, digest].includes(decision.digest),
    );
    const decision = {
      kind,
      organisation: this.policy.organisation,
      server,
      digest,
      reason: 'Reviewed',
      signedAt: now.toISOString(),
      checkpoint: this.checkpoint,
      ...(kind === 'approval' && {
        expiresAt: new Date(now.getTime() + lasts).toISOString(),
        terms: DEFAULT_TERMS,
        revocations: seen.map(({ entry }) => payloadId(entry.envelope)),
      }),
      ...fields,
    };
    return { envelope: signEnvelope(encodeDecision(decision), key), verifier: publicPem(key) };
  }

  append(entry, integratedTime = Math.floor(Date.now() / 1000)) {
    const { predicate } = JSON.parse(Buffer.from(entry.envelope.payload, 'base64').toString());
    const record = {
      entry,
      index: this.records.length,
      integratedTime,
      decision: entry.verifier && predicate,
    };
    this.records.push(record);
    this.log.append(leafOf(entry));
    return record;
  }

  approve(server, digest, options = {}) {
    return this.append(this.sign('approval', server, digest, options));
  }

  revoke(server, digest = null, options = {}) {
    return this.append(this.sign('revocation', server, digest, options));
  }

  /** Publishes the next version, signed by the old root keys and the new. */
  amend(edit, { rootKeys = this.rootKeys, logKey = this.logKey } = {}) {
    const policy = structuredClone(this.policy);
    policy.version += 1;
    policy.roots.keys = rootKeys.map((key) => publicPem(key));
    policy.log.key = publicPem(logKey);
    edit?.(policy);
    if (policy.log.origin !== this.policy.log.origin) this.rewind(0);
    const signers = [...new Set([...this.rootKeys, ...rootKeys])];
    Object.assign(this, { rootKeys, logKey });
    this.#enact(policy, signers);
  }

  /** Starts a new log that carries these revocations forward. */
  startNewLog(carried = this.decisions('revocation')) {
    const revocations = carried.map(({ entry, decision: { server, digest } }) => ({
      id: payloadId(entry.envelope),
      server,
      digest,
    }));
    const previous = { checkpoint: this.checkpoint, revocations };
    this.amend((policy) => Object.assign(policy.log, { origin: newOrigin(policy.organisation), previous }), {
      logKey: newKey(),
    });
  }

  /** Forgets all but the first entries, as an old backup or a fork would. */
  rewind(size) {
    this.records = this.records.slice(0, size);
    this.log = new MemoryLog(this.records.map(({ entry }) => leafOf(entry)));
  }

  decisions(kind, server = undefined) {
    return this.records.filter(
      ({ decision }) => decision?.kind === kind && (!server || decision.server === server),
    );
  }

  bundle(record, note = this.note) {
    return loggedBundle({ ...record, proof: this.#prove(record) }, note, this.logKey);
  }

  /** The honest status, or one with the records and fields that `lie` gives. */
  status(server, lie = {}) {
    const {
      approvals = this.decisions('approval', server),
      revocations = this.decisions('revocation', server),
    } = lie;
    const { policy = this.records.findLast(({ entry }) => this.policies.includes(entry.envelope)) } = lie;
    const { note } = this;
    const content = {
      organisation: this.policy.organisation,
      server,
      issuedAt: new Date(),
      checkpoint: note,
      ...lie,
      policy: { envelope: policy.entry.envelope, index: policy.index, proof: this.#prove(policy) },
      approvals: approvals.map((record) => (record.mediaType ? record : this.bundle(record, note))),
      revocations: revocations.map(({ entry }) => entry.envelope),
    };
    return signStatus(content, this.logKey);
  }

  #prove({ index }) {
    return proveInclusion(index, this.records.length, this.log.hashOf);
  }

  #enact(policy, signers) {
    this.policy = policy;
    this.policies.push(signPolicy(policy, signers));
    this.append({ envelope: this.policies.at(-1) });
  }
}
