export const MAX_MESSAGE_BYTES = 128 * 1024 * 1024;
/** Nesting of a whole message. */
export const MAX_MESSAGE_DEPTH = 512;
export const MAX_PAGES = 1000;
/** For a server to start and answer its first request: `npx` may have to download it. */
export const START_DEADLINE_MS = 30_000;
/** For all the requests of one refresh. */
export const REFRESH_DEADLINE_MS = 10_000;
/** For one `prompts/get` during capture. A slower prompt would slow every dispatch, so it is excluded. */
export const PROBE_DEADLINE_MS = 2000;
/** A server that works on a call may answer nothing else meanwhile. This is how long a deadline waits for it. */
export const BUSY_DEADLINE_MS = 600_000;
/** How often capture lists again while a server announces changes. */
export const MAX_RELISTINGS = 3;
/** The arguments of one prompt to which capture gives a marker. */
export const MAX_ARGUMENTS = 64;
/** With more optional arguments than this, capture tries none, each alone and all, and not every subset. */
export const MAX_OPTIONAL_ARGUMENTS = 5;
/** A longer resource list is live data, and none of it is pinned. */
export const MAX_PINNED_RESOURCES = 2000;
/** Written but not yet read by the other side. */
export const MAX_UNREAD_BYTES = 4 * MAX_MESSAGE_BYTES;
/** The least time between two probes of a prompt, so that one which shows the time of day is seen to differ. */
export const CLOCK_TICK_MS = 1100;
/** Numbers such as `1.0` or a big integer, outside a tool's structured content. */
export const MAX_INEXACT_NUMBERS = 2_000_000;
export const MAX_CURSOR_LENGTH = 64 * 1024;
/** Metadata answers that one decoder keeps, to know a repeat by its bytes. */
export const MAX_REMEMBERED_ANSWERS = 128;
export const MAX_REMEMBERED_BYTES = 64 * 1024 * 1024;
/** For a server to exit, before each harder way of ending it. */
export const EXIT_GRACE_MS = 1000;
/** How long output may still arrive after the server's exit, when a child of its own holds the pipe open. */
export const LAST_OUTPUT_MS = 500;
