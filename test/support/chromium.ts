import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

/** The system's Chromium, which can resolve no name but loopback's. */
export async function startChromium(t: { teardown(step: () => unknown): void }): Promise<Browser> {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.TOOLVOUCH_TEST_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Put chromium on PATH, or name it in TOOLVOUCH_TEST_CHROMIUM.');
  const browser = await chromium.launch({
    executablePath,
    args: [
      '--disable-background-networking',
      '--no-proxy-server',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
    ],
  });
  t.teardown(() => browser.close());
  return browser;
}
