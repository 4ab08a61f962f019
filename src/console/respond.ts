import { createHash } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { VNode } from 'preact';
import { render } from 'preact-render-to-string';
import { STYLESHEET } from './style/stylesheet.js';

const HEADERS = {
  // The pages have no script at all, and one stylesheet, known by its hash.
  'content-security-policy': [
    "default-src 'none'",
    `style-src 'sha256-${createHash('sha256').update(STYLESHEET).digest('base64')}'`,
    'img-src data:',
    "form-action 'self'",
    "base-uri 'self'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  // Under `no-referrer` a browser would also blank the Origin of our own forms.
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export function sendPage(reply: FastifyReply, page: VNode): FastifyReply {
  return reply
    .headers(HEADERS)
    .type('text/html; charset=utf-8')
    .send(`<!doctype html>${render(page)}`);
}

export function sendDownload(reply: FastifyReply, fileName: string, bytes: Buffer): FastifyReply {
  return reply
    .headers({ ...HEADERS, 'content-disposition': `attachment; filename="${fileName}"` })
    .type('application/octet-stream')
    .send(bytes);
}

/** A failure whose message is meant for the person at the browser. */
export class PageError extends Error {
  override readonly name = 'PageError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Another port of the same host counts as another site. A form that does not say where it is from is refused. */
export function checkSameOrigin({ method, headers }: FastifyRequest): void {
  if (method === 'GET') return;
  const site = headers['sec-fetch-site'];
  const { origin = '' } = headers;
  if (
    site === undefined
      ? URL.canParse(origin) && new URL(origin).host === headers.host
      : site === 'same-origin'
  )
    return;
  throw new PageError(
    403,
    'This form was sent from another site, so nothing was done. Open the console itself.',
  );
}
