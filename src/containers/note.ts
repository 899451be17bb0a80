// What the supervisor notes of each command that can create a container.
import type { Flag } from '../engine/container-command.js';

export const NOTED_COMMANDS = ['label', 'compose', 'compose-use'] as const;
/** The variables that say where the engine is, or which project Compose means. */
export const NOTED_VARIABLES: readonly string[] = `COMPOSE_FILE HOME SSH_AUTH_SOCK XDG_CONFIG_HOME XDG_DATA_HOME
  XDG_RUNTIME_DIR DOCKER_API_VERSION DOCKER_CERT_PATH DOCKER_CONFIG DOCKER_CONTEXT DOCKER_HOST DOCKER_TLS
  DOCKER_TLS_VERIFY CONTAINER_CONNECTION CONTAINER_HOST CONTAINER_SSHKEY CONTAINERS_CONF CONTAINERS_CONF_OVERRIDE
  CONTAINERS_STORAGE_CONF STORAGE_DRIVER`.split(/\s+/);

export interface Note {
  session: string;
  /** The client, which the stand-in became. */
  pid: number;
  /** When the command began, on this machine's clock. */
  at: number;
  /** `label`: what it creates has Berth's labels. `compose`: it can create without them. `compose-use`: it can't. */
  command: (typeof NOTED_COMMANDS)[number];
  program: string;
  directory: string;
  /** The flags before the subcommand, and those between `compose` and its own subcommand. */
  flags: Flag[];
  composeFlags: Flag[];
  /** The variables that say where the engine is. */
  env: Record<string, string>;
}
