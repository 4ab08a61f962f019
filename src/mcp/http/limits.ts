export const MAX_REDIRECTS = 5;
/** Shorter than the five seconds after which common servers close an idle socket. */
export const IDLE_SOCKET_MS = 4000;
