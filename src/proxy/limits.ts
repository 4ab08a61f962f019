/** How long open requests may take after the client has closed its end. */
export const DRAIN_MS = 4000;
/** How often the proxy looks whether the process that started it is gone. */
export const PARENT_CHECK_MS = 500;
