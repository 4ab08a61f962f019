import { UsageError } from '../../trust/errors.js';

export interface ListenAddress {
  /** An IPv6 address keeps its brackets. */
  host: string;
  port: number;
}

export function parseListenAddress(text: string): ListenAddress {
  const [, host = '', port] = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i.exec(text) ?? [];
  const url = `http://${host || '127.0.0.1'}:${port ?? 'none'}`;
  if (!URL.canParse(url))
    throw new UsageError('--listen takes PORT or HOST:PORT, such as 8080 or 127.0.0.1:8080.');
  return { host: new URL(url).hostname, port: Number(port) };
}
