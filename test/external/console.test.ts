// The built product's two consoles, in Chromium.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from 'playwright-core';
import t, { type Test } from 'tap';
import { RegistryClient } from '../../src/client/api/registry-client.js';
import { HIDDEN_CHARACTER } from '../../src/snapshot/hidden.js';
import { startChromium } from '../support/chromium.js';
import { cleanEnvironment, CLI, until } from '../support/cli.js';
import { bytesOf } from '../support/console.js';
import { HOSTILE_TEXTS, tool } from '../support/diffs.js';
import { CLIENT, startProvider } from '../support/identity-provider.js';
import { FIRST, organisation } from '../support/organisation.js';

const ACCOUNTS = {
  'security-engineer': ['staff', 'security'],
  'outside-auditor': ['audit'],
  developer: ['staff'],
};

const browser = await startChromium(t);
const org = await organisation(t);
const benign = await org.file('notes', bytesOf([tool('search', { description: 'Searches notes.' })]));
await org.approve('notes', benign);

/** Starts a command that keeps running, and waits for the URL that it prints. */
async function start(t: Test, args: string[], env = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: { ...cleanEnvironment(), ...org.env, ...env },
  });
  const exited = once(child, 'exit');
  t.teardown(() => (child.kill(), exited));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const url = await until(() => {
    if (child.exitCode !== null) throw new Error(output);
    return /(?:Registry listening on| ) (http:\S+)\n/.exec(output)?.[1];
  });
  return { url: url as string, exited, output: () => output };
}

async function listen(t: Test, answer: Parameters<typeof createServer>[1]) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close().closeAllConnections());
  return { server, port: (server.address() as AddressInfo).port };
}

async function newPage(t: Test): Promise<Page> {
  const context = await browser.newContext();
  t.teardown(() => context.close());
  return context.newPage();
}

/** Two replicas that share the first one's address. */
async function serveWithProvider(t: Test, groupsInToken: boolean, secret = CLIENT.secret) {
  const { server, port } = await listen(t, undefined);
  await once(server.close(), 'close');
  const url = `http://127.0.0.1:${port}`;
  const issuer = await startProvider(t, `${url}/login/callback`, ACCOUNTS, groupsInToken);
  const args = ['serve', '--url', url, '--oidc-issuer', issuer, '--oidc-client-id', CLIENT.id];
  const env = {
    TOOLVOUCH_OIDC_CLIENT_SECRET: secret,
    TOOLVOUCH_OIDC_ROLES: 'audit=auditor,security=approver',
  };
  const [main, replica] = await Promise.all(
    [port, 0].map((one) => start(t, [...args, '--port', String(one)], env)),
  );
  return { main, replica };
}

async function signInAs(page: Page, url: string, account: string): Promise<void> {
  await page.goto(url);
  await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
  await page.getByRole('link', { name: account }).click();
  await page.locator('h1').waitFor();
}

async function signInWithToken(page: Page): Promise<void> {
  await page.goto(org.url);
  await page.getByLabel('Token').fill(org.home.token());
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByRole('heading', { name: 'Queue' }).waitFor();
}

const textOf = (page: Page) => page.locator('body').innerText();

t.test('single sign-on', async (t) => {
  const { main, replica } = await serveWithProvider(t, false);
  const digest = await org.file('calendar', bytesOf([tool('list_events')]));
  const path = `/requests/calendar/${digest}`;

  const page = await newPage(t);
  const callbacks: string[] = [];
  page.on('request', (request) => request.url().includes('/login/callback') && callbacks.push(request.url()));
  await signInAs(page, replica.url + path, 'security-engineer');
  t.equal(page.url(), main.url + path, 'it starts on one replica, ends on another, and opens the link');
  t.match(await textOf(page), /security-engineer@example\.com approver[^]*toolvouch approve calendar/);
  await page.goto(`${replica.url}/log`);
  t.match(await textOf(page), 'Root hash');
  t.match(
    (await page.context().cookies()).find(({ name }) => name === 'toolvouch-session'),
    { httpOnly: true, sameSite: 'Lax' },
  );

  const other = await newPage(t);
  await other.goto(callbacks[0]);
  t.match(await textOf(other), 'did not start in this browser');
  await other.goto(`${main.url}/login/start`);
  await other.goto(callbacks[0]);
  t.match(await textOf(other), 'Single sign-on did not succeed', "another attempt's answer");
  await signInAs(other, main.url + path, 'developer');
  t.match(await textOf(other), 'None of your groups has a role here');
  await other.goto(main.url + path);
  t.match(other.url(), '/login');
  const byToken = await other.request.post(`${main.url}/login`, {
    form: { token: org.home.token() },
    headers: { origin: main.url },
  });
  t.notOk(byToken.ok(), 'with a provider there is no token login');

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.goto(main.url + path);
  t.match(page.url(), '/login');
  t.notMatch(main.output(), new RegExp(`${CLIENT.secret}|${new URL(callbacks[0]).searchParams.get('code')}`));
  await org.reject('calendar', digest);
});

t.test('groups in the ID token, and an auditor who is shown no command', async (t) => {
  const { main } = await serveWithProvider(t, true);
  const page = await newPage(t);
  await signInAs(page, `${main.url}/requests/notes/${benign}`, 'outside-auditor');
  t.match(await textOf(page), /outside-auditor@example\.com auditor[^]*Searches notes/);
  t.notMatch(await textOf(page), /toolvouch (approve|revoke)|Revoke/);
});

t.test('a wrong client secret is named as the cause', async (t) => {
  const { main } = await serveWithProvider(t, false, 'another secret');
  const page = await newPage(t);
  await signInAs(page, main.url, 'security-engineer');
  t.match(await textOf(page), 'invalid_client');
});

t.test('review, approve with an exclusion, reject, revoke, lock', async (t) => {
  const unwanted = await org.file('weather', bytesOf([tool('forecast')]));
  const digest = await org.file(
    'notes',
    bytesOf([tool('search', { description: 'Searches all notes.' }), tool('delete')]),
  );
  const review = await start(t, ['review']);
  const page = await newPage(t);
  await page.goto(review.url);
  await page.getByRole('link', { name: 'Start reviewing' }).click();
  t.same(await page.locator('ins').allInnerTexts(), ['all ']);
  await page.getByText('Exclude items').click();
  await page.getByLabel('tool:delete').check();
  await page.getByText('Terms and expiry').click();
  await page.getByLabel('On drift').selectOption('isolate');
  await page.getByLabel('Reason, for the log').fill('Wording only.');
  await page.getByLabel('Reason, for the log').press('Enter');
  await page.getByLabel('Ticket').fill('SEC-7');
  await page.getByRole('button', { name: 'Approve' }).click();

  await page.getByRole('heading', { name: 'weather' }).waitFor();
  t.match(await page.getByRole('status').innerText(), /^Approved notes .* proof verified/);
  t.match((await org.status('notes')).verdict.approved[0], {
    digest,
    approvers: [FIRST],
    terms: { exclude: ['tool:delete'], onDrift: 'isolate' },
    approvals: [{ approval: { reason: 'Wording only.', ticket: 'SEC-7' } }],
  });
  await page.getByLabel('Reason, for the log').fill('Not needed.');
  await page.getByRole('button', { name: 'Reject' }).click();
  await page.getByText('Nothing waits for review').waitFor();
  t.match((await org.api.requests({ state: 'rejected', server: 'weather' })).items, [{ digest: unwanted }]);

  await page.getByRole('link', { name: 'Approvals' }).click();
  await page.getByRole('link', { name: digest.slice(7, 19) }).click();
  await page.getByText('Revoke this digest').click();
  await page.getByLabel('Reason for revoking').fill('A mistake.');
  await page.getByRole('button', { name: 'Revoke' }).click();
  t.match(await page.getByRole('status').innerText(), /^Revoked notes/);
  t.same(
    (await org.status('notes')).verdict.approved.map((quorum) => quorum.digest),
    [benign],
  );

  const second = await newPage(t);
  t.equal((await second.goto(review.url))?.status(), 403, 'the link works once');
  await page.getByRole('button', { name: 'Lock and quit' }).click();
  t.same(await review.exited, [0, null]);
  t.match(review.output(), /Approved notes[^]*Rejected weather[^]*Revoked notes[^]*locked/);
});

t.test('a form that is already filled in takes no click that was meant for the page before', async (t) => {
  const [first, second] = [
    await org.file('new-a', bytesOf([tool('a')])),
    await org.file('new-b', bytesOf([tool('b')])),
  ];
  const page = await newPage(t);
  await page.goto((await start(t, ['review', 'new-a', first])).url);
  const approve = page.getByRole('button', { name: 'Approve' });
  await page.getByLabel('Reason, for the log').fill('For the rollout.');
  await approve.click();
  await page.getByRole('heading', { name: 'new-b' }).waitFor();
  t.match(await approve.getAttribute('class'), 'delayed');
  // Started again, so that the time that the page took to load does not matter.
  const atStart = await approve.evaluate((button) => {
    button.classList.remove('delayed');
    const later = getComputedStyle(button).pointerEvents;
    button.classList.add('delayed');
    return [getComputedStyle(button).pointerEvents, later];
  });
  t.same(atStart, ['none', 'auto']);
  await approve.click();
  await page.getByText('Approved new-b').waitFor();
  t.match((await org.status('new-b')).verdict.approved, [
    { digest: second, approvals: [{ approval: { reason: 'For the rollout.' } }] },
  ]);
});

t.test('a page of another site, or of another port, can send no form and gets no cookie', async (t) => {
  const digest = await org.file('target', bytesOf([tool('run')]));
  const page = await newPage(t);
  await signInWithToken(page);
  await page.goto((await start(t, ['review', 'target', digest])).url);
  await page.getByLabel('Reason, for the log').fill('Forged.');
  // The other page is given even the form's secrets, so that only its origin is left to refuse it by.
  const { action, fields } = await page.locator('.decide form').evaluate((form: HTMLFormElement) => ({
    action: form.action,
    fields: [...new FormData(form)]
      .map(([name, value]) => `<input name="${name}" value="${value}">`)
      .join(''),
  }));
  const [reviewUrl, cookies] = [page.url(), [] as string[]];
  const { port } = await listen(t, (request, response) => {
    cookies.push(request.headers.cookie ?? '');
    const forms = [action, `${org.url}/logout`].map(
      (to) => `<form method="post" action="${to}">${fields}<button>Go</button></form>`,
    );
    response
      .setHeader('content-type', 'text/html')
      .end(`${forms.join('')}<iframe src="${reviewUrl}"></iframe>`);
  });
  for (const host of ['localhost', '127.0.0.1']) {
    for (const form of [0, 1]) {
      await page.goto(`http://${host}:${port}/`);
      t.equal(await page.frameLocator('iframe').locator('.brand').count(), 0, 'it cannot be framed');
      await page.getByRole('button').nth(form).click();
      await page.locator('h1').waitFor();
      t.match(await textOf(page), 'sent from another site');
    }
  }
  t.same((await org.status('target')).approvals, []);
  t.notMatch(cookies.join(), 'toolvouch-review');
  await page.goto(`${org.url}/requests`);
  t.match(await textOf(page), 'Sign out');
});

t.test('hostile text is shown inert, and axe finds nothing, on every page', async (t) => {
  const items = HOSTILE_TEXTS.map((text, index) =>
    tool(`${index}${text}`, { description: text, [text]: { $ref: text } }),
  );
  const launch = { command: 'npx', args: ['server@latest', '⟦secret:KEY⟧', ...HOSTILE_TEXTS] };
  const uncaptured = HOSTILE_TEXTS.map((id) => ({ id, cause: 'failed' }));
  const old = await org.file(
    'hostile',
    bytesOf([tool('search', { description: `Old.${'\nSame.'.repeat(9)}` }), tool('gone')]),
  );
  await org.approve('hostile', old, { seconds: 3600, terms: { exclude: [`tool:${HOSTILE_TEXTS[0]}`] } });
  const changed = tool('search', { description: `New ${HOSTILE_TEXTS[3]}${'\nSame.'.repeat(9)}` });
  const digest = await org.file('hostile', { launch, items: [...items, changed], uncaptured });
  const reason = HOSTILE_TEXTS.slice(0, 4).join(' ');
  const rejected = await org.file('hostile', bytesOf([]));
  t.match(await org.run(['reject', 'hostile', rejected, '--reason', reason, '--yes']), { code: 0 });

  const page = await newPage(t);
  const strayRequests: string[] = [];
  page.on('request', (request) => request.resourceType() !== 'document' && strayRequests.push(request.url()));
  async function check(url: string): Promise<void> {
    await page.goto(url);
    await page.locator('details').evaluateAll((all) => all.forEach((one) => one.setAttribute('open', '')));
    t.equal(
      await page.locator('body :is(script, img, style, iframe, [href^="javascript"], [onerror])').count(),
      0,
      url,
    );
    t.notMatch(await page.locator('body').textContent(), new RegExp(HIDDEN_CHARACTER.source, 'u'));
    for (const [colorScheme, width] of [
      ['light', 1280],
      ['dark', 375],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const { violations } = await new AxeBuilder({ page }).analyze();
      t.same(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
        [],
        `axe, ${colorScheme}`,
      );
      t.equal(await page.evaluate(() => document.documentElement.scrollWidth), width, 'nothing sticks out');
    }
  }

  await check(`${org.url}/login`);
  await signInWithToken(page);
  const diff = `requests/hostile/${digest}`;
  const search = `log?search=${encodeURIComponent(`">${HOSTILE_TEXTS[0]}`)}`;
  for (const path of [
    'requests',
    'approvals',
    'servers',
    'servers/hostile',
    'log',
    search,
    'requests/hostile/x',
    diff,
  ]) {
    await check(`${org.url}/${path}`);
  }
  await page.goto((await start(t, ['review'])).url);
  const base = new URL('.', page.url()).href;
  for (const path of ['servers/hostile', diff]) await check(base + path);
  t.match(await textOf(page), HOSTILE_TEXTS[0]);
  t.match(await textOf(page), /safe<U\+202E>txet[^]*invisible letters that spell: AB/);
  t.same(strayRequests, []);

  // Were markup ever to get through, the policy would still keep it from running or restyling the page.
  await page.evaluate(() => {
    const markup = '<script>document.title = "ran"</script><style>h1 { display: none }</style>';
    document.body.append(document.createRange().createContextualFragment(markup));
  });
  t.not(await page.title(), 'ran');
  t.ok(await page.locator('h1').isVisible());
  t.equal(
    await page.locator('.top').evaluate((top) => getComputedStyle(top).display),
    'flex',
    'our own style applies',
  );
});

t.test('long names push no column out of the queue', async (t) => {
  const name = 'company-internal-knowledge-base-search-production';
  const servers = [name, name.replaceAll('-', '_')];
  const bytes = bytesOf([tool('search')]);
  const { token } = await org.api.createToken({ name: 'developer-laptops@example.com', role: 'agent' });
  for (const server of servers)
    await new RegistryClient({ url: org.url, token }).fileRequest(server, bytes, 'guard');
  const page = await newPage(t);
  await signInWithToken(page);
  for (const width of [320, 900, 1001, 1100, 1400]) {
    await page.setViewportSize({ width, height: 800 });
    const hidden = await page.locator('.card').evaluate((card) => card.scrollWidth - card.clientWidth);
    t.equal(hidden, 0, `at ${width} pixels`);
  }
});
