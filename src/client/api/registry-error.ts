/** The registry could not be reached, or said no for a reason other than a check of trust. */
export class RegistryError extends Error {
  override readonly name = 'RegistryError';

  constructor(
    /** The HTTP status, or 0 when no usable answer came. */
    readonly status: number,
    readonly code: string,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}
