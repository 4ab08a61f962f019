import { createHash } from 'node:crypto';
import t from 'tap';
import { canonical } from '../../src/snapshot/json.js';
import { leafOf } from '../../src/trust/entry.js';
import { payloadOf } from '../../src/trust/envelope.js';
import { Ledger } from '../support/ledger.js';

const hashOf = (data) => ({ algorithm: 'sha256', value: createHash('sha256').update(data).digest('hex') });

t.test("a policy's leaf is of toolvouch's own kind, and names no signer", async (t) => {
  const [envelope] = new Ledger().policies;
  const spec = { envelopeHash: hashOf(canonical(envelope)), payloadHash: hashOf(payloadOf(envelope)) };
  t.equal(leafOf({ envelope }).toString(), canonical({ apiVersion: '0.0.1', kind: 'toolvouch', spec }));
});
