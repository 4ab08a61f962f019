// Bounds on what callers can make a replica hold in memory.
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Failure } from '../failure.js';
import { pastJsonBounds } from '../json-bounds.js';
import { JSON_BOUNDS, MAX_BODY_BYTES_IN_FLIGHT, MAX_BODY_BYTES_IN_FLIGHT_PER_TOKEN } from '../limits.js';
import { Allowance } from '../allowance.js';

export function boundBodies(app: FastifyInstance): void {
  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('application/octet-stream', { parseAs: 'buffer' }, (_, bytes, done) =>
    done(null, bytes),
  );
  app.addContentTypeParser('application/json', { parseAs: 'buffer' }, (request, bytes: Buffer, done) => {
    const failure = pastJsonBounds(bytes, JSON_BOUNDS);
    if (failure) done(failure);
    else void parseJson(request, bytes.toString(), done);
  });

  const inFlight = new Allowance(MAX_BODY_BYTES_IN_FLIGHT, MAX_BODY_BYTES_IN_FLIGHT_PER_TOKEN);
  const reserve = (request: FastifyRequest, reply: FastifyReply): Failure | null => {
    const { bodyLimit } = request.routeOptions;
    const size = request.headers['transfer-encoding']
      ? bodyLimit
      : Number(request.headers['content-length'] ?? 0);
    // Fastify itself refuses a body that is past the limit.
    if (size === 0 || size > bodyLimit || reply.raw.closed) return null;
    const release = inFlight.take((request as Partial<FastifyRequest>).caller?.id ?? 'anonymous', size);
    if (!release)
      return new Failure(429, 'busy', 'Too many large uploads are under way. Try again shortly.', 1);
    reply.raw.once('close', release);
    return null;
  };
  app.addHook('preParsing', (request, reply, _, done) =>
    done(request.method === 'GET' ? null : reserve(request, reply)),
  );
}
