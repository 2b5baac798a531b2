/** The signals that ask a process to stop, and that a commit must outlast. */
export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
