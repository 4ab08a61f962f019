// The registry's HTTP API, one method a route. It verifies nothing that is signed: that is the job of `trust`.
import type { Consistency } from '../../log/prove.js';
import { isObject } from '../../snapshot/json.js';
import { MAX_SNAPSHOT_BYTES } from '../../snapshot/limits.js';
import { digestOf, hexOf, type Digest } from '../../snapshot/snapshot.js';
import { Refusal } from '../../trust/refusal.js';
import { RegistryEndpoint, malformedAnswer, parseAnswer, type Call, type CallOptions } from './endpoint.js';
import { everyItem } from './pages.js';
import { followStatuses, type WatchOptions } from './status-stream.js';
import type {
  ApprovalQuery,
  ApprovalSummary,
  EntrySummary,
  FiledRequest,
  Handover,
  HistoryQuery,
  IssuedToken,
  LoggedEntry,
  Page,
  PageQuery,
  ProvedEntry,
  RequestQuery,
  RequestSource,
  RequestSummary,
  ServerSummary,
  TokenRequest,
  TokenSummary,
} from './types.js';

const segment = encodeURIComponent;

export class RegistryClient {
  /** Tells tokens apart, and may be written down. It is not the hash that the registry keeps. */
  readonly tokenFingerprint: string;
  readonly #endpoint: RegistryEndpoint;

  constructor({ url, token }: { url: string; token: string }) {
    this.#endpoint = new RegistryEndpoint(url, token);
    this.tokenFingerprint = hexOf(digestOf(Buffer.from(`fingerprint ${token}`)), 32);
  }

  status(server: string, options?: CallOptions): Promise<unknown> {
    return this.call('GET', `/v1/servers/${segment(server)}/status`, options);
  }

  watch(server: string, options: WatchOptions, onStatus: (status: unknown) => void): Promise<void> {
    return followStatuses(this.#endpoint, `/v1/servers/${segment(server)}/status/stream`, options, onStatus);
  }

  async consistency(from: number, to: number, options?: CallOptions): Promise<Consistency> {
    const call = { ...options, query: { from, to } };
    const { root, proof } = await this.call<Record<string, unknown>>('GET', '/v1/log/consistency', call);
    if (typeof root === 'string' && Array.isArray(proof) && proof.every((hash) => typeof hash === 'string'))
      return { root, proof };
    throw malformedAnswer();
  }

  /** The signed policies whose version is above `after`, oldest first. */
  policies(after = 0, options?: CallOptions): Promise<unknown[]> {
    return everyItem((cursor) => this.#page('/v1/policies', { after: cursor ?? after }, options));
  }

  async snapshot(digest: Digest, options: CallOptions = {}): Promise<Buffer> {
    const bytes = await this.#endpoint.read(
      'GET',
      `/v1/snapshots/${segment(digest)}`,
      options,
      MAX_SNAPSHOT_BYTES,
    );
    if (digestOf(bytes) === digest) return bytes;
    throw new Refusal(
      'invalid',
      `The registry sent other bytes for ${digest}. Tell the registry's administrator.`,
    );
  }

  fileRequest(
    server: string,
    bytes: Uint8Array,
    source: RequestSource,
    options?: CallOptions,
  ): Promise<FiledRequest> {
    const call = { ...options, query: { source }, bytes, repeatable: true };
    return this.call('POST', `/v1/servers/${segment(server)}/requests`, call);
  }

  /** Where a reviewer sees the request or, with no digest, all of the server's. */
  requestUrl(server: string, digest?: Digest): string {
    return this.#endpoint.urlOf(
      digest ? `/requests/${segment(server)}/${digest}` : `/servers/${segment(server)}`,
    ).href;
  }

  requests(query: RequestQuery = {}, options?: CallOptions): Promise<Page<RequestSummary>> {
    return this.#page('/v1/requests', query, options);
  }

  approvals(query: ApprovalQuery = {}, options?: CallOptions): Promise<Page<ApprovalSummary>> {
    return this.#page('/v1/approvals', query, options);
  }

  servers(query: PageQuery = {}, options?: CallOptions): Promise<Page<ServerSummary>> {
    return this.#page('/v1/servers', query, options);
  }

  history(query: HistoryQuery = {}, options?: CallOptions): Promise<Page<EntrySummary>> {
    return this.#page('/v1/history', query, options);
  }

  async checkpoint(options?: CallOptions): Promise<string> {
    const { checkpoint } = await this.call<{ checkpoint: unknown }>('GET', '/v1/log/checkpoint', options);
    if (typeof checkpoint !== 'string') throw malformedAnswer();
    return checkpoint;
  }

  async handover(options?: CallOptions): Promise<Handover> {
    const handover = await this.call<Handover>('GET', '/v1/log/handover', options);
    if (!Array.isArray(handover.revocations) || !handover.revocations.every(isObject))
      throw malformedAnswer();
    return handover;
  }

  entry(index: number, options?: CallOptions): Promise<ProvedEntry> {
    return this.call('GET', `/v1/log/entries/${index}`, options);
  }

  submit(bundle: unknown, options?: CallOptions): Promise<LoggedEntry> {
    return this.call('POST', '/v1/statements', { ...options, json: bundle, repeatable: true });
  }

  publishPolicy(policy: unknown, options?: CallOptions): Promise<LoggedEntry> {
    return this.call('POST', '/v1/policies', { ...options, json: policy, repeatable: true });
  }

  /** The public half of a new log key, which takes over when a policy names it. */
  async createLogKey(options?: CallOptions): Promise<string> {
    const { publicKey } = await this.call<{ publicKey: unknown }>('POST', '/v1/log/keys', options);
    if (typeof publicKey !== 'string') throw malformedAnswer();
    return publicKey;
  }

  async dropRequestsOf(tokenId: string, options?: CallOptions): Promise<number> {
    return (
      await this.call<{ dropped: number }>('DELETE', `/v1/tokens/${segment(tokenId)}/requests`, options)
    ).dropped;
  }

  /** The registry ignores a report that it already has. */
  async report(report: unknown, options?: CallOptions): Promise<void> {
    await this.call('POST', '/v1/reports', { ...options, json: report, repeatable: true });
  }

  me(options?: CallOptions): Promise<TokenSummary> {
    return this.call('GET', '/v1/me', options);
  }

  createToken(token: TokenRequest, options?: CallOptions): Promise<IssuedToken> {
    return this.call('POST', '/v1/tokens', { ...options, json: token });
  }

  tokens(query: PageQuery = {}, options?: CallOptions): Promise<Page<TokenSummary>> {
    return this.#page('/v1/tokens', query, options);
  }

  revokeToken(id: string, options?: CallOptions): Promise<TokenSummary> {
    return this.call('DELETE', `/v1/tokens/${segment(id)}`, { ...options, repeatable: true });
  }

  /** Any route that answers with a JSON object. `T` is the registry's claim, and is not checked. */
  async call<T>(method: string, path: string, call: Call = {}): Promise<T> {
    return parseAnswer((await this.#endpoint.read(method, path, call)).toString()) as T;
  }

  async #page<T>(path: string, query: object, options?: CallOptions): Promise<Page<T>> {
    const { items, next } = await this.call<Record<string, unknown>>('GET', path, { ...options, query });
    if (!Array.isArray(items) || (next !== null && typeof next !== 'string')) throw malformedAnswer();
    return { items: items as T[], next };
  }
}
