export const MAX_REDIRECTS = 5;
/** Shorter than the five seconds after which common servers close an idle socket. */
export const IDLE_SOCKET_MS = 4000;
/** Of a body that comes with an error status. */
export const MAX_ERROR_BYTES = 1024 * 1024;
/** For a server to end a stream that has served its purpose, and to acknowledge the end of a session. */
export const FAREWELL_MS = 1000;
/** For a server to acknowledge a notification or a response. */
export const ACKNOWLEDGE_MS = 30_000;
/** The pause before a stream is opened again, unless the server names one. It doubles while nothing arrives. */
export const RETRY_MS = 500;
export const MIN_RETRY_MS = 50;
export const MAX_RETRY_MS = 30_000;
/** A stream that lasted this long did not fail, though nothing arrived. */
export const HEALTHY_STREAM_MS = 5000;
/** Attempts in a row to resume a request's stream that the server does not accept. */
export const MAX_RESUMPTIONS = 3;
/** Renewals of the access token for one request: another process's token, a refresh, a sign-in. */
export const MAX_RENEWALS = 3;
export const MAX_OAUTH_BYTES = 1024 * 1024;
export const OAUTH_REQUEST_MS = 30_000;
/** For a person to sign in. */
export const SIGN_IN_MS = 5 * 60_000;
/** After a sign-in fails, a connection does not open the browser again within this time. */
export const SIGN_IN_PAUSE_MS = 60_000;
