import type { ComponentChildren, VNode } from 'preact';
import type { Viewer } from '../source.js';
import { STYLESHEET } from '../style/stylesheet.js';
import { Text } from './text.js';

const SECTIONS = { requests: 'Queue', approvals: 'Approvals', servers: 'Servers', log: 'Log' };
const SHIELD = 'M12 2 4 5v6c0 5 3.4 9.3 8 11 4.6-1.7 8-6 8-11V5z';
const TICK = 'm8.5 12 2.5 2.5 4.5-5';
const ICON = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="${SHIELD}" fill="#4350d8"/><path d="${TICK}" fill="none" stroke="#fff" stroke-width="2"/></svg>`,
)}`;

export function Brand(): VNode {
  return (
    <span class="brand">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d={SHIELD} />
        <path d={TICK} />
      </svg>
      toolvouch
    </span>
  );
}

export function Document(props: { title: string; base: string; children: ComponentChildren }): VNode {
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <base href={props.base} />
        <title>{`${props.title} · toolvouch`}</title>
        <link rel="icon" href={ICON} />
        <style dangerouslySetInnerHTML={{ __html: STYLESHEET }} />
      </head>
      <body>{props.children}</body>
    </html>
  );
}

interface LayoutProps {
  viewer: Viewer;
  section: keyof typeof SECTIONS;
  title: string;
  children: ComponentChildren;
}

export function Layout({ viewer, section, title, children }: LayoutProps): VNode {
  const isLocal = viewer.formToken !== undefined;
  return (
    <Document title={title} base={viewer.base}>
      <header class="top">
        <Brand />
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([path, name]) => (
            <a href={path} aria-current={path === section ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
        <form class="viewer" method="post" action="logout">
          <span class={`mode ${isLocal ? 'local' : ''}`}>
            {isLocal ? 'This machine, key unlocked' : 'Read-only'}
          </span>
          <span class="who">
            <Text value={viewer.name} max={60} /> {!isLocal && <span class="muted">{viewer.role}</span>}
          </span>
          <FormToken viewer={viewer} />
          <button class="quiet">{isLocal ? 'Lock and quit' : 'Sign out'}</button>
        </form>
      </header>
      <main>
        {viewer.notice !== undefined && (
          <p class="notice good" role="status">
            <Text value={viewer.notice} />
          </p>
        )}
        {children}
      </main>
    </Document>
  );
}

export function FormToken({ viewer: { formToken } }: { viewer: Viewer }): VNode | null {
  return formToken === undefined ? null : <input type="hidden" name="formToken" value={formToken} />;
}

export function Heading(props: { title: string; lead: string; children?: ComponentChildren }): VNode {
  return (
    <div class="heading">
      <div>
        <h1>
          <Text value={props.title} />
        </h1>
        <p class="muted">{props.lead}</p>
      </div>
      {props.children}
    </div>
  );
}
