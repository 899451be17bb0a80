// The stand-ins that label a session's containers. What they do is in integrations/containers.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { integrationPath } from '../platform/call-helper.js';
import { readText, replaceFile } from '../platform/files.js';
import { standInStatements, withStandIns } from '../reach/stand-ins.js';
import { attempt } from '../text/errors.js';
import { shellQuote } from '../text/printable.js';

export const CONTAINER_TOOLS: readonly string[] = ['docker', 'docker-compose', 'podman'];

/** Gives an agent the stand-ins on its own PATH, which its MCP servers inherit. Without an engine it changes nothing. */
export function giveContainerStandIns(env: Record<string, string | undefined>): void {
  const { PATH, BERTH_STATE } = env;
  if (!PATH || !BERTH_STATE) return;
  const path = withStandIns(PATH, CONTAINER_TOOLS);
  // Outside a copy of the helper, a stand-in is a script that may not find the real program.
  if (path === PATH || !existsSync(integrationPath('berth-call'))) return;
  const [file, statement] = [integrationPath('state'), `berth_state=${shellQuote(BERTH_STATE)}\n`];
  if (readText(file) !== statement) attempt(() => replaceFile(file, statement));
  env.PATH = path;
}

/** An agent that joined by its hooks has its PATH already. A route that starts its MCP servers can load this file. */
export function writeServerStatements(sessionFolder: string): void {
  const statements = [...standInStatements(CONTAINER_TOOLS), 'unset BERTH_STAND_INS', ''];
  attempt(() => replaceFile(join(sessionFolder, 'mcp-servers'), statements.join('\n')));
}
