// The pages that both consoles serve. Whoever registers them has already refused anyone who is not signed in.
import type { FastifyInstance, FastifyRequest, RouteShorthandOptions } from 'fastify';
import type { VNode } from 'preact';
import { z } from 'zod';
import { ENTRY_KINDS, REQUEST_STATES } from '../client/api/types.js';
import { isDigest, type Digest } from '../snapshot/snapshot.js';
import { EXPIRY_WARNING_MS } from '../trust/limits.js';
import { NAME } from '../trust/names.js';
import { MAX_SEARCH_LENGTH, ROWS_PER_PAGE } from './limits.js';
import { APPROVAL_VIEWS, ApprovalsPage } from './pages/approvals.js';
import { LogPage } from './pages/log.js';
import { QueuePage } from './pages/queue.js';
import { ServerPage } from './pages/server.js';
import { ServersPage } from './pages/servers.js';
import { PageError, sendDownload, sendPage } from './respond.js';
import { paginate } from './review/paginate.js';
import { ReviewPage, type PagePosition } from './review/page.js';
import type { ShownReview, Source, Viewer } from './source.js';

export interface Console<Shown extends ShownReview> {
  source: Source<Shown>;
  viewerOf: (request: FastifyRequest) => Viewer;
  /** What the viewer can do about a review. It is called for every page of the diff that is served. */
  decision: (review: Shown, position: PagePosition, viewer: Viewer) => VNode | null;
  routeOptions?: RouteShorthandOptions;
}

const text = z
  .string()
  .max(MAX_SEARCH_LENGTH)
  .regex(/^\P{Cc}*$/u);
const listing = z.object({ search: text.trim().optional(), cursor: text.optional() });
const server = z.string().regex(NAME);
const digest = z.custom<Digest>((value) => typeof value === 'string' && isDigest(value));
export const subjectShape = z.object({ server, digest });

const SHAPES = {
  queue: listing.extend({ state: z.enum(REQUEST_STATES).default('pending') }),
  review: subjectShape.extend({
    page: z.coerce.number().int().min(1).default(1),
    whole: z.literal('1').optional(),
  }),
  approvals: listing.extend({ view: z.enum(APPROVAL_VIEWS).default('approved') }),
  server: listing.extend({ server }),
  log: listing.extend({ kind: z.enum(ENTRY_KINDS).optional() }),
  snapshot: z.object({ digest }),
};

function addressOf<Shape extends z.ZodType>(
  shape: Shape,
  { query, params }: FastifyRequest,
): z.output<Shape> {
  const { data } = shape.safeParse({ ...(query as object), ...(params as object) });
  if (data === undefined)
    throw new PageError(400, 'This address is malformed or cut short. Start from the queue.');
  return data;
}

export function servePages<Shown extends ShownReview>(
  app: FastifyInstance,
  { source, viewerOf, decision, routeOptions = {} }: Console<Shown>,
): void {
  const limit = ROWS_PER_PAGE;

  function page<Shape extends z.ZodType>(
    path: string,
    shape: Shape,
    build: (query: z.output<Shape>, viewer: Viewer) => Promise<VNode>,
  ): void {
    app.get(path, routeOptions, async (request, reply) =>
      sendPage(reply, await build(addressOf(shape, request), viewerOf(request))),
    );
  }

  app.get('/', routeOptions, (request, reply) => reply.redirect(`${viewerOf(request).base}requests`, 303));

  page('/requests', SHAPES.queue, async (query, viewer) => {
    const requests = await source.requests({ ...query, limit });
    return <QueuePage {...{ viewer, query, requests }} />;
  });

  page('/requests/:server/:digest', SHAPES.review, async ({ page: number, whole, ...subject }, viewer) => {
    const review = await source.review({ ...subject, whole: whole !== undefined });
    const pages = paginate(review.diff.changes);
    const changes = pages[number - 1];
    if (!changes) throw new PageError(404, `This diff ends at page ${pages.length}.`);
    const position = { page: number, pages: pages.length };
    return (
      <ReviewPage {...{ viewer, review, changes, position }}>{decision(review, position, viewer)}</ReviewPage>
    );
  });

  page('/approvals', SHAPES.approvals, async (query, viewer) => {
    const { view, ...rest } = query;
    const approvals = await source.approvals({
      ...rest,
      limit,
      state: view === 'partial' ? 'partial' : 'approved',
      expiresBefore: view === 'expiring' ? new Date(Date.now() + EXPIRY_WARNING_MS).toISOString() : undefined,
    });
    return <ApprovalsPage {...{ viewer, query, approvals }} />;
  });

  page('/servers', listing, async (query, viewer) => (
    <ServersPage {...{ viewer, query }} servers={await source.servers({ ...query, limit })} />
  ));

  page('/servers/:server', SHAPES.server, async ({ server: name, ...query }, viewer) => {
    const [approvals, requests, history] = await Promise.all([
      source.approvals({ server: name, limit }),
      source.requests({ server: name, limit }),
      source.history({ ...query, server: name, limit }),
    ]);
    return <ServerPage {...{ viewer, query, approvals, requests, history }} server={name} />;
  });

  page('/log', SHAPES.log, async (query, viewer) => {
    const history = await source.history({ ...query, limit });
    return <LogPage {...{ viewer, query, history }} checkpoint={await source.checkpoint()} />;
  });

  app.get('/snapshots/:digest', routeOptions, async (request, reply) => {
    const wanted = addressOf(SHAPES.snapshot, request).digest;
    return sendDownload(reply, `${wanted.replace(':', '-')}.json`, await source.snapshot(wanted));
  });
}
