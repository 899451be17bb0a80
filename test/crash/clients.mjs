// The clients of the crash run's servers. They live in the run's own process, which is outside every session.
import { connect } from 'node:net';

/** Connects to each server as soon as its agent asks for a client. Returns the function that hangs up on all of them. */
export function serveAsClient(machine) {
  const sockets = new Map();
  const timer = setInterval(() => {
    for (const [name] of machine.journal().filter(([, what]) => what === 'awaits-client')) {
      if (sockets.has(name)) continue;
      // A server that does not listen yet refuses, and is tried again.
      const socket = connect(machine.socketOf(name)).on('error', () => sockets.delete(name));
      sockets.set(name, socket.resume());
    }
  }, 30);
  return () => {
    clearInterval(timer);
    for (const socket of sockets.values()) socket.destroy();
  };
}
