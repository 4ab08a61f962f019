// Authenticated status reads from 50 connections, beside bare Fastify sending as many bytes.
import autocannon from 'autocannon';
import { startRegistry } from '../../../test/support/registry.js';
import { lifetime, median, printTable } from '../measure.js';
import { listening, served } from '../registry-process.js';

const ROUNDS = 3;

export default async function statusReads() {
  const life = lifetime();
  const registry = await startRegistry(life);
  await registry.approve('github', await registry.file('github', 'Searches.'));
  const { issued } = await registry.clientFor('agent');
  const size = JSON.stringify(await registry.api.status('github')).length;
  const bare = `const reply = Buffer.alloc(${size}, 'x');
    require('fastify')().get('/', (_, response) => void response.type('application/json').send(reply))
      .listen({ host: '127.0.0.1', port: 0 }).then(console.log);`;
  const urls = [
    await listening(life, ['--eval', bare]),
    `${await served(life, registry)}/v1/servers/github/status`,
  ];

  const rates = urls.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [at, url] of urls.entries()) {
      const result = await autocannon({
        url,
        connections: 50,
        duration: 2,
        headers: { authorization: `Bearer ${issued.token}` },
      });
      if (result.non2xx + result.errors > 0) throw new Error(`Some reads of ${url} failed.`);
      // The first round warms up.
      if (round > 0) rates[at].push(result.requests.total / result.duration);
    }
  }
  const [floor, rate] = rates.map(median);
  printTable(
    ['Reply, bytes', 'Bare Fastify, /s', 'Registry, /s', 'Ratio (target 0.5)'],
    [[size, floor, rate, rate / floor]],
  );
  await life.end();
}
