import { readDiscovery, readHandshake, WITHOUT_HANDSHAKE, type Handshake } from '../../mcp/answers.js';
import { CLIENT_INFO } from '../../mcp/capture/profiles.js';
import { ConnectionError } from '../../mcp/connection.js';
import { Exchange, ServerError, type Peer } from '../../mcp/exchange.js';
import { inquirer, type Inquire } from '../../mcp/inquiry.js';
import { START_DEADLINE_MS } from '../../mcp/limits.js';
import { ERROR, INITIALIZE_REVISIONS, isRevision, META } from '../../mcp/protocol.js';
import type { Connect } from '../../mcp/target.js';
import type { JsonObject } from '../../snapshot/json.js';

/** The guard's side of the conversation with the server. Nothing is started or contacted until it is needed. */
export class Upstream {
  /** The client's latest envelope, with which the guard asks its own questions. */
  envelope: JsonObject | undefined;
  /** The client's `initialize`, kept so that the server can be greeted later than the client was. */
  initializeParams: JsonObject | undefined;
  handshake: Handshake | undefined;
  /** The client speaks the second era and the server only the first. */
  bridged = false;
  private opened: Exchange | undefined;
  private opening: Promise<void> | undefined;
  private owesInitialized = false;

  constructor(
    private readonly connect: Connect,
    private readonly peer: Peer,
    private readonly wasBusySince: (time: number) => boolean,
    private readonly onHandshake: (handshake: Handshake) => void,
  ) {}

  get exchange(): Exchange {
    return (this.opened ??= new Exchange(this.connect, this.peer));
  }

  get isReady(): boolean {
    return this.handshake !== undefined && !this.owesInitialized;
  }

  /** With `isPatient` a deadline waits while the server works on a call. */
  inquireAs(envelope: JsonObject | undefined, isPatient = true): Inquire {
    return inquirer(
      this.exchange,
      this.bridged ? undefined : envelope,
      isPatient ? this.wasBusySince : undefined,
    );
  }

  /** Completes whatever the handshake still lacks. */
  async ready(): Promise<void> {
    while (!this.handshake) await (this.opening ?? this.track(this.open()));
    if (!this.owesInitialized) return;
    this.owesInitialized = false;
    this.exchange.tell({ method: 'notifications/initialized' });
  }

  /** The client's own handshake. A request that the client sends without waiting for it waits here. */
  greet(method: string, params: JsonObject | undefined): Promise<JsonObject> {
    const answer = method === 'initialize' ? this.initialize(params) : this.discover();
    void this.track(answer.then(ignore, ignore));
    return answer;
  }

  async close(): Promise<void> {
    await this.opened?.close();
  }

  private track(work: Promise<void>): Promise<void> {
    const opening = work.finally(() => {
      if (this.opening === opening) this.opening = undefined;
    });
    return (this.opening = opening);
  }

  private async open(): Promise<void> {
    const { envelope } = this;
    if (!envelope) {
      // Without a handshake the client resumes a session, and has no instructions to be given.
      if (this.initializeParams) await this.initialize(this.initializeParams);
      else this.accept({ capabilities: undefined, items: [] });
      return;
    }
    const failure = await failureOf(this.discover());
    if (!failure) return;
    if (failure.code === ERROR.unsupportedVersion || failure.code === ERROR.internal) throw failure;
    // The client was greeted while the server was refused, so it could not learn that the server is of the first era.
    const clientInfo = envelope[META.clientInfo] ?? CLIENT_INFO;
    const params = { protocolVersion: INITIALIZE_REVISIONS[0], capabilities: {}, clientInfo };
    this.bridged = !(await failureOf(this.initialize(params)));
    if (this.bridged) return;
    if (failure.code !== ERROR.methodNotFound) throw failure;
    this.accept(WITHOUT_HANDSHAKE);
  }

  private async initialize(params: JsonObject | undefined): Promise<JsonObject> {
    const result = await inquirer(this.exchange)(START_DEADLINE_MS, (ask) => ask('initialize', params));
    if (!isRevision(result.protocolVersion)) {
      throw new ConnectionError('invalid', "The server's protocol version is not a date.");
    }
    this.exchange.connection.setProtocolVersion?.(result.protocolVersion);
    this.owesInitialized = true;
    this.accept(readHandshake(result));
    return result;
  }

  private async discover(): Promise<JsonObject> {
    const result = await this.inquireAs(this.envelope)(START_DEADLINE_MS, (ask) => ask('server/discover'));
    this.accept(readDiscovery(result));
    return result;
  }

  private accept(handshake: Handshake): void {
    this.handshake = handshake;
    this.onHandshake(handshake);
  }
}

function ignore(): void {
  // The caller of `greet` gets the outcome.
}

function failureOf(handshake: Promise<unknown>): Promise<ServerError | undefined> {
  return handshake.then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof ServerError) return error;
      throw error;
    },
  );
}
