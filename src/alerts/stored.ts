import { join } from 'node:path';
import * as v from 'valibot';
import { ALERT_KINDS } from '../base/protocol/messages/alerts.js';
import { JsonFile } from '../base/store/json-file.js';

const AlertSchema = v.object({
  kind: v.picklist(ALERT_KINDS),
  session: v.nullable(v.string()),
  workspace: v.nullable(v.string()),
  since: v.string(),
  message: v.string(),
  remedy: v.string(),
});

const StoredAlertsSchema = v.object({
  version: v.literal(1),
  /** The boot and pid namespace in which they began. */
  realm: v.string(),
  alerts: v.array(v.object({ source: v.string(), key: v.string(), alert: AlertSchema })),
});
export type StoredAlerts = v.InferOutput<typeof StoredAlertsSchema>;

/** The alerts that stand, so that the next supervisor does not announce them again. */
export function alertsFile(state: string): JsonFile<StoredAlerts> {
  return new JsonFile(join(state, 'alerts.json'), StoredAlertsSchema);
}
