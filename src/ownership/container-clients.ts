import { namesOf } from './spare.js';
import type { ProcessInfo } from './table.js';

const CLIENT = /^(docker|podman)(-compose)?$/;
const SUBCOMMAND = /^(run|create|exec|build|logs|attach|start|up|watch)$/;
const PASSES_TERM_ON = /^(attach|start|up|watch)$/;

/**
 * Whether TERM would make this process stop containers that it need not have created. `compose up` stops its whole
 * project, with what the user had up before, and `docker attach` hands the signal to its container.
 */
export function stopsContainersOnTerm(client: ProcessInfo): boolean {
  const subcommand = client.argv.find((word) => SUBCOMMAND.test(word)) ?? '';
  return PASSES_TERM_ON.test(subcommand) && namesOf(client).some((name) => CLIENT.test(name));
}
