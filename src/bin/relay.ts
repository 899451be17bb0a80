import { Relay } from '../daemons/brokers/foreign/relay.js';
import { HELPER_NAME } from '../system/anchor.js';
import { retitle } from '../system/commands.js';

const [address = '', target = '', pid, start, shutdownFile = ''] = process.argv.slice(3);
retitle(HELPER_NAME);
new Relay({ address, target, shutdownFile, broker: { pid: Number(pid), start: Number(start) } }).start();
