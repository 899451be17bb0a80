import type { Container } from '../../../src/containers/container.js';
import type { ContainerEngine } from '../../../src/containers/engine.js';
import type { Ports } from '../../../src/supervisor/wiring.js';
import { checkContainerStop } from '../invariants/containers.js';
import type { TrueContainer, World } from '../model/world.js';
import type { Port } from './step.js';

function inspect({ id, session, client, isAttached, startedAt }: TrueContainer): Container {
  const label = { session: session.id, client: client.pid };
  return { id, name: id, image: 'image', startedAt, ports: [], hasExec: false, label, isAttached } as Container;
}

/** An engine is slow, so each answer comes only after the supervisor's present operation. */
function modelEngine(world: World): ContainerEngine {
  const answer = <Value>(value: Value) =>
    new Promise<Value>((resolve) => world.engineAnswers.push(() => resolve(value)));
  const running = () => world.containers.filter(({ isRunning }) => isRunning);
  return {
    name: 'docker',
    list: ([label]) =>
      answer(
        running()
          .filter(({ session }) => label.endsWith(`=${session.id}`))
          .map(inspect),
      ),
    hasLabelsFromImage: async () => false,
    clockLead: async () => 0,
    stop({ id }) {
      const container = world.containers.find((one) => one.id === id) as TrueContainer;
      world.note('stop a container', id);
      checkContainerStop(world, container);
      container.isRunning = false;
      return answer(undefined);
    },
  };
}

export function modelContainerEngines({ world, step }: Port): Ports['containerEngines'] {
  const { containerNotes } = world.disk;
  return {
    connect: () => modelEngine(world),
    connectedPorts: () => new Set(),
    notes: {
      collect(take) {
        for (const note of containerNotes) {
          if (!take(note)) continue;
          step();
          containerNotes.delete(note);
        }
      },
    },
  };
}
