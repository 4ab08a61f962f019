/** An amount that callers share, of which no one caller may hold all. */
export class Allowance {
  readonly #held = new Map<string, number>();
  #total = 0;

  constructor(
    private readonly limit: number,
    private readonly limitPerHolder: number,
  ) {}

  get total(): number {
    return this.#total;
  }

  /** Returns the function that gives the amount back, or nothing when there is not enough. */
  take(holder: string, amount: number): (() => void) | undefined {
    if (this.#total + amount > this.limit) return undefined;
    if ((this.#held.get(holder) ?? 0) + amount > this.limitPerHolder) return undefined;
    this.#add(holder, amount);
    return () => this.#add(holder, -amount);
  }

  #add(holder: string, amount: number): void {
    const held = (this.#held.get(holder) ?? 0) + amount;
    if (held === 0) this.#held.delete(holder);
    else this.#held.set(holder, held);
    this.#total += amount;
  }
}
