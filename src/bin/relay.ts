import { kindNamed } from '../brokers/foreign/kinds.js';
import { Relay } from '../brokers/foreign/relay.js';
import { HELPER_NAME } from '../platform/anchor.js';
import { retitle } from '../platform/title.js';

const [name = '', address = '', target = '', pid, start, shutdownFile = ''] = process.argv.slice(3);
retitle(HELPER_NAME);
const kind = kindNamed(name);
if (kind)
  new Relay(kind, { address, target, shutdownFile, broker: { pid: Number(pid), start: Number(start) } }).start();
