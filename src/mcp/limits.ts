export const MAX_MESSAGE_BYTES = 128 * 1024 * 1024;
/** Nesting of a whole message. */
export const MAX_MESSAGE_DEPTH = 512;
export const MAX_PAGES = 1000;
/** For a server to start and answer its first request: `npx` may have to download it. */
export const START_DEADLINE_MS = 60_000;
/** For all the requests of one refresh. */
export const REFRESH_DEADLINE_MS = 10_000;
/** For one `prompts/get` during capture. A slower prompt would slow every dispatch, so it is excluded. */
export const PROBE_DEADLINE_MS = 2000;
