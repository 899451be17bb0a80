import { kindNamed } from '../brokers/foreign/kinds.js';
import { relay } from '../brokers/foreign/relay.js';

const [name = '', address = '', target = '', pid, start] = process.argv.slice(3);
const kind = kindNamed(name);
if (kind) relay(kind, { address, target, broker: { pid: Number(pid), start: Number(start) } });
