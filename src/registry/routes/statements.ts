import { z } from 'zod';
import { MAX_DECISION_BYTES, MAX_POLICY_BYTES } from '../../trust/limits.js';
import { ADMINS, DECIDERS, EVERY_ROLE } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { kind, page, signed, wholeNumber } from '../http/schemas.js';
import { readOnly } from '../store/hold.js';

const response = { 200: z.object({ index: z.int(), kind, bundle: signed }) };
/** Room for base64, the signatures and a certificate. */
const ENVELOPE_FACTOR = 1.5;

export const statementRoutes: Routes = (app, { registry: { decisions, policies, heads } }, done) => {
  app.post(
    '/v1/statements',
    {
      config: { access: DECIDERS },
      bodyLimit: MAX_DECISION_BYTES * ENVELOPE_FACTOR,
      schema: {
        summary: 'Log an approval, a rejection or a revocation',
        body: signed.describe('A Sigstore bundle, v0.3'),
        response,
      },
    },
    async ({ body, state }) => {
      if (state.hold) throw readOnly();
      return decisions.submit(body, await heads.at(state));
    },
  );

  app.post(
    '/v1/policies',
    {
      config: { access: DECIDERS },
      bodyLimit: MAX_POLICY_BYTES * ENVELOPE_FACTOR,
      schema: {
        summary: 'Publish the next policy',
        body: signed.describe('A DSSE envelope that the root keys signed'),
        response,
      },
    },
    ({ body }) => policies.publish(body),
  );

  app.get(
    '/v1/policies',
    {
      config: { access: EVERY_ROLE },
      schema: {
        summary: 'The signed policies after a version, oldest first',
        querystring: z.object({ after: wholeNumber.default(0) }),
        response: { 200: page(signed) },
      },
    },
    ({ query }) => policies.after(query.after),
  );

  app.post(
    '/v1/log/keys',
    {
      config: { access: ADMINS },
      schema: {
        summary: 'Create a log key, which takes over when a policy names it',
        response: { 200: z.object({ publicKey: z.string() }) },
      },
    },
    async () => ({ publicKey: await policies.createLogKey() }),
  );
  done();
};
