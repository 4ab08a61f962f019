// Every failure is answered as { code, message }, and quotes nothing that the caller sent.
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { SnapshotError } from '../../snapshot/snapshot.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import { Failure } from '../failure.js';
import { outageOf } from '../store/outage.js';

const MAX_MESSAGE_LENGTH = 1000;

export function answerFailure(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const { status, code, message } = reportFailure(error, request, reply);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  reply
    .type('application/json')
    .send(JSON.stringify({ code, message: message.slice(0, MAX_MESSAGE_LENGTH) }));
}

/** Logs the failure and sets the reply's status. The body is the caller's to send. */
export function reportFailure(error: Error, request: FastifyRequest, reply: FastifyReply): Failure {
  const failure = failureOf(error, request);
  const { status, code, retryAfterSeconds } = failure;
  // A driver's error may carry the values of a row, so only these fields are logged.
  const cause =
    status >= 500
      ? { cause: (error as FastifyError).code, stack: status === 500 ? error.stack : undefined }
      : {};
  request.log[status >= 500 ? 'error' : 'warn']({ ...whoAndWhat(request), status, code, ...cause }, 'failed');
  if (retryAfterSeconds !== undefined) reply.header('retry-after', retryAfterSeconds);
  reply.code(status);
  return failure;
}

/** The route's pattern stands for the URL, whose query may hold a secret. */
export function whoAndWhat(request: FastifyRequest): object {
  const { caller } = request as Partial<FastifyRequest>;
  return {
    method: request.method,
    route: request.routeOptions.url,
    address: request.ip,
    tokenId: caller?.id,
    name: caller?.name,
  };
}

function failureOf(error: Error, request: FastifyRequest): Failure {
  if (error instanceof Failure) return error;
  if (error instanceof Refusal) return new Failure(422, error.code, error.message);
  if (error instanceof SnapshotError || error instanceof UsageError)
    return new Failure(400, 'malformed', error.message);
  const { statusCode = 500, validation } = error as FastifyError;
  if (validation) return new Failure(400, 'malformed', error.message);
  if (statusCode === 413) {
    return new Failure(
      413,
      'too-large',
      `The body is larger than this route's limit of ${request.routeOptions.bodyLimit} bytes.`,
    );
  }
  if (statusCode === 415) {
    return new Failure(415, 'malformed', 'This route does not take that Content-Type. See /v1/openapi.json.');
  }
  if (statusCode < 500)
    return new Failure(statusCode, 'malformed', 'The URL or the body is malformed. See /v1/openapi.json.');
  return (
    outageOf(error) ??
    new Failure(500, 'internal', `The registry failed. Its log has the cause under ${request.id}.`)
  );
}
