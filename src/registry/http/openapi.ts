import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { z } from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { EVERY_ROLE } from './access.js';

const failure = z.object({ code: z.string(), message: z.string() }).describe('A failure');

/** Describes every route that is added after it, with the roles that its `config.access` names. */
export async function describeApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'toolvouch registry', version: manifest.version },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform(input) {
      const { access = EVERY_ROLE } = input.route.config ?? {};
      const { schema = {} } = input as Partial<typeof input>;
      const security = access === 'tokenless' ? [] : access.map((role) => ({ token: [role] }));
      const response = { ...(schema.response as object), default: failure };
      return jsonSchemaTransform({ ...input, schema: { ...schema, security, response } });
    },
  });
  app.get(
    '/v1/openapi.json',
    { config: { access: EVERY_ROLE }, schema: { summary: 'This description' } },
    () => app.swagger(),
  );
}
