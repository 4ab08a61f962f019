// @sigstore/mock's Fulcio and CT log, on loopback.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { fulcioHandler, initializeCA, initializeCTLog } from '@sigstore/mock';

export const ISSUER = 'https://issuer.example';

/** The mock reads a token's claims and checks no signature. */
export function identity(subject, issuer = ISSUER) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const token = `${part({ alg: 'none' })}.${part({ iss: issuer, sub: subject })}.`;
  return { SIGSTORE_ID_TOKEN: token };
}

export async function startFulcio(t) {
  const newPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const ctLog = await initializeCTLog(newPair());
  const authority = await initializeCA(newPair(), ctLog);
  const handler = fulcioHandler(authority);
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(request.url);
    const {
      statusCode,
      response: body,
      contentType = 'text/plain',
    } = await handler.fn(await buffer(request));
    response.writeHead(statusCode, { 'content-type': contentType }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const fulcioUrl = `http://127.0.0.1:${server.address().port}`;
  const base64 = ({ buffer, byteOffset, byteLength }) =>
    Buffer.from(buffer, byteOffset, byteLength).toString('base64');
  const validFor = { start: '2020-01-01T00:00:00Z' };
  const trustedRoot = {
    certificateAuthorities: [
      {
        uri: fulcioUrl,
        certChain: { certificates: [{ rawBytes: base64(authority.rootCertificate) }] },
        validFor,
      },
    ],
    ctlogs: [
      {
        baseUrl: fulcioUrl,
        hashAlgorithm: 'SHA2_256',
        logId: { keyId: base64(ctLog.logID) },
        publicKey: { rawBytes: base64(ctLog.publicKey), keyDetails: 'PKIX_ECDSA_P256_SHA_256', validFor },
      },
    ],
  };
  return { keyless: { fulcioUrl, trustedRoot }, requests };
}

/** For `organisation().publish`: adds an approver who has only this identity. */
export function withIdentity(keyless, name, subject) {
  return ({ approvers, rules }) => ({
    keyless,
    approvers: [...approvers, { name, keys: [], identities: [{ issuer: ISSUER, subject }] }],
    rules: rules.map((rule) => ({ ...rule, approvers: [...rule.approvers, name] })),
  });
}
