export interface UsageTables {
  reports: {
    /** Higher is newer. */
    number: number;
    run: string;
    sequence: number;
    /** The hash that the log commits to. Empty while the report waits. */
    batch: string;
    committed_at: number | null;
    /** A `Seal`, as JSON. */
    seal: string;
    /** A `ReceivedReport`, as JSON. */
    report: Buffer;
  };
}
