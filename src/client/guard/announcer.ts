import { META, objectAt } from '../../mcp/protocol.js';
import type { JsonObject } from '../../snapshot/json.js';
import type { Refusal, RefusalCode } from '../../trust/refusal.js';
import type { Call, Calls } from './calls.js';
import type { GuardHost } from './host.js';
import { stops, type Ruling } from './ruling.js';

/** The capabilities whose lists can be announced as changed. */
export const ANNOUNCED = ['tools', 'prompts', 'resources'] as const;

/** Tells the client to list again when the ruling changes what it would get. */
export class Announcer {
  /** Whether a client of the first era has finished its handshake. In the second, only subscriptions carry news. */
  isListening = false;
  private capabilities: JsonObject = {};
  private told: { outcome: string; code: RefusalCode | undefined } | undefined;
  private readonly acknowledged = new WeakSet<Call>();
  private readonly waiting = new Set<() => void>();

  constructor(
    private readonly host: GuardHost,
    private readonly calls: Calls,
    private readonly refusalOf: (code: RefusalCode) => Refusal,
  ) {}

  introduced(capabilities: JsonObject): void {
    this.capabilities = capabilities;
  }

  promised(capability: string): boolean {
    return this.capabilities[capability] !== undefined;
  }

  /** The client got an answer in place of a refusal, so the person must learn of it another way. */
  refusedQuietly(call: Call, refusal: Refusal): void {
    call.unspoken = refusal.code;
    if (this.told?.code === refusal.code) return;
    this.told = { outcome: 'refused', code: refusal.code };
    this.host.changed?.(refusal);
  }

  onRuling(ruling: Ruling): void {
    // A stale guard first tries to fetch a status. If that fails, the reason comes with the refused request.
    if (ruling.code === 'stale') return;
    const code = stops(ruling) ? ruling.code : undefined;
    const withheld = [...ruling.uncoveredIds].filter((id) => /^(?:tool|prompt):/.test(id));
    const outcome = code
      ? 'refused'
      : JSON.stringify([
          ruling.approval?.digest,
          ruling.terms,
          ruling.observing,
          [...ruling.excluded],
          withheld,
        ]);
    const before = this.told;
    this.told = { outcome, code };
    if (code !== before?.code) this.host.changed?.(code && this.refusalOf(code));
    for (const wake of [...this.waiting]) wake();
    if (!before || before.outcome === outcome) return;
    for (const capability of ANNOUNCED) this.announce(capability);
  }

  /** Resolves on the next ruling, or when the call is cancelled. */
  nextChange(call: Call): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.waiting.delete(wake);
        resolve();
      };
      this.waiting.add((call.onCancel = wake));
    });
  }

  /** Confirms a subscription, once, with those parts of the client's own filter that `honoured` agrees to. */
  acknowledge(call: Call, honoured?: JsonObject): void {
    if (this.acknowledged.has(call)) return;
    this.acknowledged.add(call);
    const wanted = objectAt(call.params, 'notifications');
    const granted = honoured ?? { ...wanted, resourceSubscriptions: undefined };
    const lists = ANNOUNCED.map((name) => `${name}ListChanged`).filter(
      (key) => wanted[key] === true && granted[key] === true,
    );
    const notifications: JsonObject = Object.fromEntries(lists.map((key) => [key, true]));
    const [asked, given] = [wanted.resourceSubscriptions, granted.resourceSubscriptions];
    if (Array.isArray(asked) && Array.isArray(given))
      notifications.resourceSubscriptions = asked.filter((uri) => given.includes(uri));
    this.notify('notifications/subscriptions/acknowledged', call, { notifications });
  }

  /** On one subscription, or else on the connection itself. */
  notify(method: string, subscription?: Call, params?: JsonObject): void {
    const meta = subscription && { params: { ...params, _meta: { [META.subscriptionId]: subscription.id } } };
    this.host.deliver({ jsonrpc: '2.0', method, ...meta }, subscription?.id);
  }

  private announce(capability: string): void {
    const method = `notifications/${capability}/list_changed`;
    const subscriptions = this.calls.all().filter((call) => this.acknowledged.has(call));
    for (const call of subscriptions) {
      if (objectAt(call.params, 'notifications')[`${capability}ListChanged`] === true)
        this.notify(method, call);
    }
    if (this.isListening && this.promised(capability)) this.notify(method);
  }
}
