// The pages that someone who is not signed in may see. They say nothing of the organisation.
import type { ComponentChildren, VNode } from 'preact';
import { Brand, Document } from '../parts/layout.js';
import { Text } from '../parts/text.js';
import { withQuery } from '../paths.js';

function Alone({
  base,
  title,
  children,
}: {
  base: string;
  title: string;
  children: ComponentChildren;
}): VNode {
  return (
    <Document title={title} base={base}>
      <main class="alone">
        <Brand />
        <div class="card">
          <h1>{title}</h1>
          {children}
        </div>
      </main>
    </Document>
  );
}

interface LoginProps {
  base: string;
  singleSignOn: boolean;
  /** The page to open afterwards. */
  next: string;
  problem?: string;
}

export function LoginPage({ base, singleSignOn, next, problem }: LoginProps): VNode {
  return (
    <Alone base={base} title="Sign in">
      <p class="muted">See what MCP servers tell your models, and who approved it.</p>
      {problem !== undefined && (
        <p class="notice bad" role="alert">
          {problem}
        </p>
      )}
      {singleSignOn ? (
        <a class="button primary" href={withQuery('login/start', { next })}>
          Continue with single sign-on
        </a>
      ) : (
        <form method="post" action={withQuery('login', { next })}>
          <label class="field">
            Token of an approver, auditor or admin
            <input type="password" name="token" required autocomplete="off" />
          </label>
          <button class="primary">Sign in</button>
        </form>
      )}
    </Alone>
  );
}

export function MessagePage(props: { base: string; title: string; message: string; wayOn?: string }): VNode {
  return (
    <Alone base={props.base} title={props.title}>
      <p>
        <Text value={props.message} />
      </p>
      {props.wayOn && (
        <a class="button" href="requests">
          {props.wayOn}
        </a>
      )}
    </Alone>
  );
}

export function ErrorPage({
  status,
  wayOn,
  ...props
}: {
  base: string;
  status: number;
  message: string;
  wayOn: boolean;
}): VNode {
  const title =
    status === 404
      ? 'Not found'
      : status >= 500
        ? 'Something failed'
        : status === 400
          ? 'That did not work'
          : 'Refused';
  // Someone who was refused may not be signed in, and the link then leads to the login.
  const link = status === 403 ? 'Start again' : 'Go to the queue';
  return <MessagePage {...props} title={title} wayOn={wayOn ? link : undefined} />;
}
