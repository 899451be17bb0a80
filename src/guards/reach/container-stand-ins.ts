// The stand-ins that label a session's containers. Each asks the supervisor what to run.

import type { Shim } from '../../system/call-helper.js';
import { standIn } from './stand-ins.js';

export const CONTAINER_TOOLS: readonly string[] = ['docker', 'docker-compose', 'podman'];
export const CONTAINER_STAND_INS: readonly Shim[] = CONTAINER_TOOLS.map((tool) => standIn(tool, { role: 'filter' }));
