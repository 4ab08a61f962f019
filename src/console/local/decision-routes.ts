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
import type { Desk } from './desk.js';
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

  app.post('/approve', async (request, reply) => {
    const form = formOf(FORMS.approve, request);
    const showing = desk.showing(form.showing);
    const seconds = form.expires === undefined ? undefined : parseDuration(form.expires, 'The expiry');
    const terms = await termsFrom(home, showing.review, form);
    report(await desk.approve(showing, { reason: form.reason, ticket: form.ticket, terms, seconds }));
    return reply.redirect(`${base}next`, 303);
  });

  app.post('/reject', async (request, reply) => {
    const { showing, ...given } = formOf(FORMS.reject, request);
    report(await desk.reject(desk.showing(showing), given));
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
    const request = await desk.next();
    if (!request) session.tell('You have reached the end of the queue.');
    return reply.redirect(base + (request ? reviewPath(request) : 'requests'), 303);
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
