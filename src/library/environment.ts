export type { EnvReport } from '../base/protocol/messages/env-report.js';
export type { Decision as EnvDecision, Rule as EnvRule } from '../base/protocol/messages/env-rules.js';
export * from '../env/client.js';
