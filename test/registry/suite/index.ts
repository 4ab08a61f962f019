// One suite for both databases. Each part takes a test, and a function that starts a registry on an empty database.
import { startRegistry } from '../../support/registry.js';
import { access } from './access.js';
import { decisions } from './decisions.js';
import { listings } from './listings.js';
import { log } from './log.js';
import { policies } from './policies.js';
import { recovery } from './recovery.js';
import { replicas } from './replicas.js';
import { requests } from './requests.js';
import { statuses } from './statuses.js';
import { webhooks } from './webhooks.js';

export async function registrySuite(t, database = {}) {
  const parts = {
    access,
    decisions,
    listings,
    log,
    policies,
    replicas,
    recovery,
    requests,
    statuses,
    webhooks,
  };
  for (const [name, part] of Object.entries(parts)) {
    await t.test(name, (t) => part(t, (t) => startRegistry(t, database)));
  }
}
