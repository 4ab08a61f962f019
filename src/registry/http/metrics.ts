// Prometheus metrics of one replica. No label holds anything that a caller chose.
import type { FastifyInstance } from 'fastify';
import { collectDefaultMetrics, Gauge, Histogram, Registry as Metrics } from 'prom-client';
import type { Registry } from '../registry.js';
import { AUDITORS } from './access.js';

const BUCKETS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10];

/** They watch the process for as long as it runs, so they start once, at the first scrape. */
let ofProcess: Metrics | undefined;

export function serveMetrics(app: FastifyInstance, registry: Registry): void {
  const metrics = new Metrics();
  const requests = new Histogram({
    name: 'toolvouch_request_seconds',
    help: 'Time to answer a request. Streams are not counted',
    labelNames: ['method', 'route', 'status'],
    buckets: BUCKETS,
    registers: [metrics],
  });
  const gauge = (name: string, help: string): Gauge =>
    new Gauge({ name: `toolvouch_${name}`, help, registers: [metrics] });
  const entries = gauge('log_entries', 'Entries in all logs');
  const policy = gauge('policy_version', 'The version of the policy in force');
  const expiry = gauge(
    'policy_expiry_timestamp_seconds',
    'When the policy expires, and guards refuse everything',
  );
  const pending = gauge('requests_pending', 'Requests that wait for review');
  const streams = gauge('streams', "This replica's open status streams");
  const readOnly = gauge('read_only', '1 while the registry is read-only after a restore');

  app.addHook('onResponse', ({ method, routeOptions: { url } }, reply, done) => {
    const labels = { method: url ? method : '', route: url ?? '', status: reply.statusCode };
    requests.observe(labels, reply.elapsedTime / 1000);
    done();
  });

  app.get(
    '/metrics',
    { config: { access: AUDITORS }, schema: { summary: "This replica's metrics, for Prometheus" } },
    async ({ state }, reply) => {
      if (!ofProcess) collectDefaultMetrics({ register: (ofProcess = new Metrics()) });
      const { count } = await registry.store.db
        .selectFrom('requests')
        .select(({ fn }) => fn.countAll<number>().as('count'))
        .where('state', '=', 'pending')
        .executeTakeFirstOrThrow();
      if (state.entries > 0)
        expiry.set(Date.parse((await registry.heads.tipAt(state)).policy.expiresAt) / 1000);
      entries.set(state.entries);
      policy.set(state.policy_version);
      pending.set(count);
      streams.set(registry.streams.count);
      readOnly.set(state.hold ? 1 : 0);
      return reply.type(metrics.contentType).send((await metrics.metrics()) + (await ofProcess.metrics()));
    },
  );
}
