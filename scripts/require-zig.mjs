// A published package must work with no compiler, on every system.
if (!process.env.BERTH_ZIG) {
  console.error("A release needs the call helper for every system. Set BERTH_ZIG to zig's path, and publish again.");
  process.exit(1);
}
