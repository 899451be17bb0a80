// A new call's share of the cores, while other calls are heavy.

/**
 * Tools that size their pools by one of these. `nproc` obeys the first, and so `make -j"$(nproc)"` does. MAKEFLAGS would
 * make a serial build parallel, and JAVA_TOOL_OPTIONS makes every JVM print a line, so neither is here.
 */
const SIZING_VARIABLES = [
  'OMP_NUM_THREADS',
  'GOMAXPROCS',
  'CARGO_BUILD_JOBS',
  'PYTHON_CPU_COUNT',
  'PYTEST_XDIST_AUTO_NUM_WORKERS',
];

/** An equal share of `cores`. Each further call gets the next stretch, so that they do not crowd on the same ones. */
export function shareOfCores(cores: readonly number[], busyCalls: number, serial: number): number[] {
  const count = Math.ceil(cores.length / (busyCalls + 1));
  const first = (serial * count) % cores.length;
  return [...cores, ...cores].slice(first, first + count);
}

export function sizingVariables(count: number): Record<string, string> {
  return Object.fromEntries(SIZING_VARIABLES.map((name) => [name, String(count)]));
}
