/** What to do about an approval that has expired. `renew` is no help: it signs only what still stands. */
export function nextStepAfterExpiry(server: string, digest = 'DIGEST'): string {
  return `Ask an approver to sign it again with \`toolvouch approve ${server} ${digest}\`.`;
}
