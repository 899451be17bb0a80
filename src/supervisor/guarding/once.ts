// A snapshot's readings are taken when they are first asked for, and then stay as they are.

export function once<Value>(read: () => Value): () => Value {
  let taken: { value: Value } | undefined;
  return (): Value => {
    taken ??= { value: read() };
    return taken.value;
  };
}

export function oncePer<Key, Value>(read: (key: Key) => Value): (key: Key) => Value {
  const taken = new Map<Key, Value>();
  return (key): Value => {
    if (!taken.has(key)) taken.set(key, read(key));
    return taken.get(key) as Value;
  };
}
