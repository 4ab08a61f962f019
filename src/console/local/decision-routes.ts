import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Home } from '../../client/home.js';
import { parseDuration } from '../../signing/duration.js';
import type { Outcome } from '../../signing/submit.js';
import { counted } from '../../snapshot/diff/names.js';
import { shortDigest } from '../parts/values.js';
import { reviewPath, serverPath } from '../paths.js';
import { PageError } from '../respond.js';
import { subjectShape } from '../routes.js';
import type { Desk, Showing } from './desk.js';
import type { Session } from './session.js';
import { termsFrom, termsShape } from './term-choices.js';

const optional = z
  .string()
  .trim()
  .optional()
  .transform((text) => text || undefined);
const grounds = z.object({ reason: z.string().trim().min(1), ticket: optional });
const shown = z.object({ showing: z.string() });

const FORMS = {
  approve: z.object({ ...shown.shape, ...grounds.shape, ...termsShape.shape, expires: optional }),
  reject: shown.extend(grounds.shape),
  revoke: subjectShape.partial({ digest: true }).extend(grounds.shape),
};

function formOf<Shape extends z.ZodType>(shape: Shape, { body }: FastifyRequest): z.output<Shape> {
  const { data } = shape.safeParse(body);
  if (data === undefined)
    throw new PageError(
      400,
      'The form lacks its reason or is malformed, so nothing was signed. Go back and fill it in.',
    );
  return data;
}

interface Parts {
  home: Home;
  desk: Desk;
  session: Session;
  onDecided: (outcome: Outcome) => void;
}

export function serveDecisions(app: FastifyInstance, { home, desk, session, onDecided }: Parts): void {
  const { base } = session;
  const report = (outcome: Outcome): void => {
    session.tell(noticeOf(outcome));
    onDecided(outcome);
  };

  // A double click sends a form twice, and the browser shows only the second answer.
  const underWay = new Map<string, Promise<void>>();
  const decideOnce = (id: string, decide: (showing: Showing) => Promise<Outcome>): Promise<void> => {
    const decided =
      underWay.get(id) ??
      decide(desk.showing(id))
        .then(report)
        .finally(() => underWay.delete(id));
    underWay.set(id, decided);
    return decided;
  };

  app.post('/approve', async (request, reply) => {
    const form = formOf(FORMS.approve, request);
    const seconds = form.expires === undefined ? undefined : parseDuration(form.expires, 'The expiry');
    await decideOnce(form.showing, async (showing) => {
      const terms = await termsFrom(home, showing.review, form);
      return desk.approve(showing, { reason: form.reason, ticket: form.ticket, terms, seconds });
    });
    return reply.redirect(`${base}next`, 303);
  });

  app.post('/reject', async (request, reply) => {
    const { showing: id, ...given } = formOf(FORMS.reject, request);
    await decideOnce(id, (showing) => desk.reject(showing, given));
    return reply.redirect(`${base}next`, 303);
  });

  app.post('/skip', (request, reply) => {
    desk.pass(desk.showing(formOf(shown, request).showing).review);
    return reply.redirect(`${base}next`, 303);
  });

  app.post('/revoke', async (request, reply) => {
    const { server, digest = null, ...given } = formOf(FORMS.revoke, request);
    report(await desk.revoke(server, digest, given));
    return reply.redirect(base + serverPath(server), 303);
  });

  app.get('/next', async (_, reply) => {
    const next = await desk.next();
    session.tell(
      next
        ? `${next.isAll ? '' : 'At least '}${counted(next.left, 'request')} left.`
        : 'You have reached the end of the queue.',
    );
    return reply.redirect(base + (next ? reviewPath(next.request) : 'requests'), 303);
  });
}

function noticeOf({ logged: { decision, index }, status: { verdict } }: Outcome): string {
  const subject =
    decision.digest === null
      ? `every approval of ${decision.server}`
      : `${decision.server} ${shortDigest(decision.digest)}`;
  const proof = `Log entry ${index}, proof verified.`;
  if (decision.kind === 'rejection') return `Rejected ${subject}. ${proof}`;
  if (decision.kind === 'revocation') {
    const { length } = verdict.approved;
    return `Revoked ${subject}. ${proof}${length > 0 ? ` Still standing, below: ${counted(length, 'other approval')}.` : ''}`;
  }
  const isApproved = verdict.approved.some(({ digest }) => digest === decision.digest);
  return isApproved
    ? `Approved ${subject}. ${proof}`
    : `Signed ${subject}, which needs more approvers. ${proof}`;
}
