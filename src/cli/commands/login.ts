import type { Command } from 'commander';
import { Home } from '../../client/home.js';
import { logIn } from '../../mcp/http/oauth/log-in.js';
import { UsageError } from '../../trust/errors.js';
import { print } from '../output.js';
import { addUrlOptions, urlOf, urlTargetOf, type TargetOptions } from '../target.js';

export default function define(command: Command): void {
  addUrlOptions(command.usage('--url URL [options]')).action(async (options: TargetOptions) => {
    const url = urlOf(options);
    if (url === undefined || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw new UsageError('Name the server with `--url URL`, an https:// URL as the proxy is given it.');
    }
    const home = new Home();
    const { oauth = { folder: home.oauthFolder }, headers = {} } = urlTargetOf(url, options, home);
    if (Object.keys(headers).some((name) => name.toLowerCase() === 'authorization')) {
      throw new UsageError('An Authorization header takes the place of a sign-in. Leave it out to sign in.');
    }
    await logIn({ url, headers, oauth });
    print(`Signed in to ${new URL(url).host}. The tokens are in ${oauth.folder}.`);
  });
}
