export type { EnvReport } from '../client/messages/env-report.js';
export type { Decision as EnvDecision, Rule as EnvRule } from '../client/messages/env-rules.js';
export * from '../env/client.js';
