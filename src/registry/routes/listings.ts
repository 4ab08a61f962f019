// What people browse. Nothing here is signed, and no guard acts on it.
import { z } from 'zod';
import { APPROVAL_STATES, REQUEST_SOURCES, REQUEST_STATES } from '../../client/api/types.js';
import type { Terms } from '../../snapshot/terms.js';
import { READERS } from '../http/access.js';
import type { Routes } from '../http/routes.js';
import { digest, kind, page, pageQuery, server, time } from '../http/schemas.js';
import { listApprovals } from '../listings/approvals.js';
import { listHistory } from '../listings/history.js';
import { listRequests } from '../listings/requests.js';
import { listServers } from '../listings/servers.js';

const config = { access: READERS };
const subjectQuery = pageQuery.extend({ server: server.optional(), digest: digest.optional() });
const names = z.array(z.string());

const terms: z.ZodType<Terms, Terms> = z.object({
  exclude: names,
  onDrift: z.enum(['halt', 'isolate']),
  match: z.enum(['subset', 'exact']),
  refresh: z.union([z.enum(['full', 'lists']), z.number()]),
  allow: names,
});
const request = z.object({
  server,
  digest,
  state: z.enum(REQUEST_STATES),
  requester: z.string(),
  source: z.enum(REQUEST_SOURCES),
  count: z.int(),
  firstSeenAt: time,
  lastSeenAt: time,
  approvers: names,
  quorum: z.int().nullable(),
});
const approval = z.object({
  server,
  digest,
  terms,
  state: z.enum(APPROVAL_STATES),
  approvers: names,
  quorum: z.int(),
  signedAt: time,
  expiresAt: time,
});
const entry = z.object({
  index: z.int(),
  kind,
  server: server.nullable(),
  digest: digest.nullable(),
  signer: z.string(),
  reason: z.string(),
  loggedAt: time,
});

export const listingRoutes: Routes = (app, { registry }, done) => {
  app.get(
    '/v1/requests',
    {
      config,
      schema: {
        summary: 'The review queue, newest first, with tokens that file many taking turns',
        querystring: subjectQuery.extend({ state: z.enum([...REQUEST_STATES, 'any']).optional() }),
        response: { 200: page(request) },
      },
    },
    async ({ query, state }) => listRequests(await registry.view(state), query),
  );

  app.get(
    '/v1/approvals',
    {
      config,
      schema: {
        summary: 'What is approved or part of the way there, by server or, with "expiresBefore", by expiry',
        querystring: subjectQuery.extend({
          state: z.enum(APPROVAL_STATES).optional(),
          expiresBefore: z.iso.datetime({ offset: true }).optional(),
        }),
        response: { 200: page(approval) },
      },
    },
    async ({ query, state }) => listApprovals(await registry.view(state), query),
  );

  app.get(
    '/v1/servers',
    {
      config,
      schema: {
        summary: 'Servers by name',
        querystring: pageQuery,
        response: { 200: page(z.object({ server, approved: z.int(), pending: z.int() })) },
      },
    },
    async ({ query, state }) => listServers(await registry.view(state), query),
  );

  app.get(
    '/v1/history',
    {
      config,
      schema: {
        summary: "The log in words, or one server's part of it, newest first",
        querystring: subjectQuery.extend({ kind: kind.optional() }),
        response: { 200: page(entry) },
      },
    },
    async ({ query, state }) => listHistory(await registry.view(state), query),
  );
  done();
};
