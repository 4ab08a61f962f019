export const REFUSAL_CODES = [
  'unapproved',
  'changed',
  'excluded',
  'revoked',
  'expired',
  'stale',
  'invalid',
  'forked',
  'unreachable',
] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/** A check said no. The message names the cause and the next step, and never quotes a server. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: RefusalCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** As in the JSON-RPC error that the proxy sends, so that one handler reads both. */
  get data(): { code: RefusalCode } {
    return { code: this.code };
  }
}
