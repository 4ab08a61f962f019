// What a guard asks of the registry. The registry's own words never enter a refusal, which may reach a model.
import type { Consistency } from '../../log/prove.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { parseEnvelope, type Envelope } from '../../trust/envelope.js';
import { UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import * as shape from '../../trust/shapes.js';
import type { CallOptions } from '../api/endpoint.js';
import { RegistryClient } from '../api/registry-client.js';
import { RegistryError } from '../api/registry-error.js';
import type { Home } from '../home.js';
import { FETCH_TIMEOUT_MS, SNAPSHOT_TIMEOUT_MS } from './limits.js';

export class RegistryLink {
  constructor(
    private readonly home: Home,
    private readonly url: string,
    private readonly options: Pick<CallOptions, 'signal' | 'background'> = {},
  ) {}

  status(server: string): Promise<unknown> {
    return this.#ask((api, options) => api.status(server, options));
  }

  watch(server: string, onStatus: (status: unknown) => void): Promise<void> {
    return this.#ask((api, { signal }) => api.watch(server, { signal }, onStatus));
  }

  async policies(after: number): Promise<Envelope[]> {
    return (await this.#ask((api, options) => api.policies(after, options))).map(parseEnvelope);
  }

  async consistency(from: number, to: number): Promise<Consistency> {
    const answer = await this.#ask((api, options) => api.consistency(from, to, options));
    return shape.conform(shape.consistency, answer, shape.malformed('consistency proof'));
  }

  snapshot(digest: Digest): Promise<Buffer> {
    return this.#ask((api, options) => api.snapshot(digest, { ...options, timeoutMs: SNAPSHOT_TIMEOUT_MS }));
  }

  async #ask<Answer>(call: (api: RegistryClient, options: CallOptions) => Promise<Answer>): Promise<Answer> {
    try {
      // The token is read each time, so that replacing it needs no restart.
      const api = new RegistryClient({ url: this.url, token: this.home.token() });
      return await call(api, { ...this.options, timeoutMs: FETCH_TIMEOUT_MS });
    } catch (error) {
      if (error instanceof UsageError) throw error;
      throw failureOf(error, this.url);
    }
  }
}

function failureOf(cause: unknown, url: string): Refusal {
  const registry = `The registry at ${url}`;
  if (cause instanceof Refusal) {
    return new Refusal(
      'invalid',
      `${registry} sent something other than what was asked for. Tell your security team.`,
      { cause },
    );
  }
  const status = cause instanceof RegistryError ? cause.status : 0;
  const fault =
    status === 401 || status === 403
      ? "did not accept this machine's token. Ask an admin for a new one"
      : `${status ? `answered HTTP ${status}` : 'gave no usable answer'}. Check that it runs and can be reached, or run \`toolvouch doctor\``;
  return new Refusal('stale', `${registry} ${fault}.`, { cause });
}
