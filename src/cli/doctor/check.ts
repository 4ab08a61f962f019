export interface Check {
  subject: string;
  /** `unknown`: it could not be checked. */
  result: 'ok' | 'warning' | 'problem' | 'unknown';
  message: string;
}

export function check(subject: string, result: Check['result'], message: string): Check {
  return { subject, result, message };
}
