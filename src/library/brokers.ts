export { ensureBroker, listBrokers, stopBroker, stopOrphans } from '../daemons/brokers/client.js';
