// The kernel can end a command before any supervisor knows, or while none runs. So the helper reads the counters itself,
// in native/caps.c, and these fields give it the words.
import type { Fields } from '../../../system/helper-fields.js';
import { explanationTemplate } from '../explanation.js';
import { LEAST_LEFT } from './left-files.js';

const CAPS = [
  ...(['call', 'tree', 'total', 'machine'] as const).map((scope) => ({ kind: 'memory' as const, scope })),
  ...(['call', 'tree'] as const).map((scope) => ({ kind: 'tasks' as const, scope })),
];

/** For the settings of a session whose calls get their groups in `site`. */
export function callGroupFields(site: string, treeTasks: number): Fields {
  const wording = CAPS.map((cap) => `${cap.kind} ${cap.scope}=${explanationTemplate(cap)}`);
  return { group: site, tree_tasks: treeTasks, least_left: LEAST_LEFT, wording };
}
