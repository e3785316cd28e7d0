import type { Storage } from './storage.ts';

/** The values that are on their way into a table. One that is set twice before a commit is written once. */
export class Pending<Value> {
  private readonly values = new Map<string, Value>();
  private readonly storage: Storage;
  private readonly save: (id: string, value: Value) => void;

  constructor(storage: Storage, save: Pending<Value>['save']) {
    this.storage = storage;
    this.save = save;
  }

  set(id: string, value: Value): void {
    const { values } = this;
    if (values.size === 0) {
      const saveAll = (): void => {
        for (const [key, each] of values) this.save(key, each);
      };
      this.storage.write(saveAll, () => values.clear());
    }
    values.set(id, value);
  }

  get(id: string, otherwise: () => Value): Value {
    return this.values.has(id) ? (this.values.get(id) as Value) : otherwise();
  }
}
