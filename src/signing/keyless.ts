import { isLoopback } from '../mcp/http/loopback.js';
import { messageOf, UsageError } from '../trust/errors.js';
import type { Policy } from '../trust/policy.js';
import { FULCIO_TIMEOUT_MS } from './limits.js';
import type { Signer } from './signer.js';

/** Signs with a short-lived certificate from the Fulcio that the policy names. No other service is contacted. */
export async function keylessSigner(policy: Policy): Promise<Signer> {
  if (!policy.keyless) {
    throw new UsageError('The policy names no Fulcio. Add `keyless` to it, or sign with a key.');
  }
  const fulcioBaseURL = checkFulcioUrl(policy.keyless.fulcioUrl).replace(/\/$/, '');
  const { CIContextProvider, FulcioSigner, InternalError } = await import('@sigstore/sign');
  const { SIGSTORE_ID_TOKEN: given = '', ACTIONS_ID_TOKEN_REQUEST_URL: inGitHubActions } = process.env;
  // Elsewhere the library's provider may start a program, which would inherit the TOOLVOUCH_* variables.
  const identityProvider =
    !given && inGitHubActions
      ? new CIContextProvider('sigstore')
      : { getToken: () => Promise.resolve(given.trim()) };
  const fulcio = new FulcioSigner({ fulcioBaseURL, identityProvider, retry: 1, timeout: FULCIO_TIMEOUT_MS });
  return {
    sign: (data) =>
      fulcio.sign(data).catch((error: unknown) => {
        // The library's own message for a bad token quotes the token.
        if (error instanceof InternalError && error.code.startsWith('IDENTITY_TOKEN')) {
          throw new UsageError(
            'There is no usable identity token. Put an OIDC token for the audience "sigstore" in SIGSTORE_ID_TOKEN. If it names an email address, that must be verified.',
          );
        }
        throw new Error(`Fulcio at ${fulcioBaseURL} issued no certificate: ${messageOf(error)}`);
      }),
  };
}

export function checkFulcioUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname))) return text;
  throw new UsageError("Fulcio's URL must start with https://, because it is sent an identity token.");
}
