export { ensureBroker, listBrokers, stopBroker, stopOrphans } from '../brokers/client.js';
