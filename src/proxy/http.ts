import { parseListenAddress } from './listen/address.js';
import { listen } from './listen/listen.js';
import { ProxySession, type ProxyPlan } from './session.js';

/** Serves clients over Streamable HTTP, each session with a guarded server of its own, until `stopped` settles. */
export async function serveHttp(plan: ProxyPlan, address: string, stopped: Promise<unknown>): Promise<void> {
  const options = { ...parseListenAddress(address), token: process.env.TOOLVOUCH_LISTEN_TOKEN };
  const listener = await listen(options, (deliver, ended) => {
    const session = new ProxySession(plan, deliver, ended);
    return {
      fromClient(message) {
        void session.answer(message).then((response) => {
          if (response) deliver(response, response.id as number);
        });
      },
      close: () => session.close(),
    };
  });
  plan.notify(`toolvouch: guarding "${plan.server}" at ${listener.url}`);
  await stopped;
  await listener.close();
}
