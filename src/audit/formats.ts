export const FORMATS = {
  evidence: { type: 'application/zip', extension: 'zip' },
  csv: { type: 'text/csv; charset=utf-8', extension: 'csv' },
  ocsf: { type: 'application/x-ndjson', extension: 'ndjson' },
  html: { type: 'text/html; charset=utf-8', extension: 'html' },
} as const;
export type ExportFormat = keyof typeof FORMATS;
export const FORMAT_NAMES = Object.keys(FORMATS) as [ExportFormat, ...ExportFormat[]];

/** The response headers of an export. */
export const ENTRIES_HEADER = 'toolvouch-entries';
export const CURSOR_HEADER = 'toolvouch-cursor';
