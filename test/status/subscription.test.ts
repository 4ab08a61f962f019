import { once } from 'node:events';
import { mock } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { MAX_RETRY_MS, MAX_STREAM_START_MS } from '../../src/client/status/limits.js';
import { Subscription } from '../../src/client/status/subscription.js';

t.test(
  'it polls only while no stream is live, opens one stream at a time, and stops when closed',
  async (t) => {
    mock.timers.enable({ apis: ['setTimeout'] });
    t.teardown(() => mock.timers.reset());
    const closing = new AbortController();
    const streams = [];
    let polls = 0;
    const subscription = new Subscription(
      {
        stream: (onLive) => new Promise((end) => streams.push({ onLive, end })),
        poll: async () => void polls++,
      },
      closing.signal,
    );
    const pollsInOnePause = () => {
      const before = polls;
      mock.timers.tick(MAX_RETRY_MS);
      return polls - before;
    };

    mock.timers.tick(MAX_STREAM_START_MS);
    t.ok(pollsInOnePause() > 0 && pollsInOnePause() > 0, 'a silent stream is backed by polling');
    t.same([streams.length, subscription.live], [1, false]);
    streams[0].onLive();
    pollsInOnePause();
    t.same([pollsInOnePause(), subscription.live], [0, true]);
    subscription.retry();
    subscription.retry();
    t.equal(pollsInOnePause(), 1);

    streams[0].end();
    await nextTurn();
    pollsInOnePause();
    t.equal(streams.length, 2);
    closing.abort();
    subscription.retry();
    t.equal(pollsInOnePause(), 0);
  },
);

t.test('a live stream that ends because it was closed is not opened again', async (t) => {
  mock.timers.enable({ apis: ['setTimeout'] });
  t.teardown(() => mock.timers.reset());
  const closing = new AbortController();
  const stream = mock.fn((onLive) => (onLive(), once(closing.signal, 'abort')));
  const poll = mock.fn(async () => {});
  new Subscription({ stream, poll }, closing.signal);
  closing.abort();
  await nextTurn();
  mock.timers.tick(MAX_RETRY_MS);
  t.same([stream.mock.callCount(), poll.mock.callCount()], [1, 0]);
});
