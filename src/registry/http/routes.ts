import type { FastifyPluginCallbackZod } from 'fastify-type-provider-zod';
import type { Registry } from '../registry.js';

/** One subject's routes. */
export type Routes = FastifyPluginCallbackZod<{ registry: Registry }>;
