/** Where a file system appears. */
export interface Mount {
  /** It ends with a separator. */
  path: string;
  /** Equal for all mounts of one file system. Absent for one that is read-only, made up, or remote and so may hang. */
  volume: string | undefined;
  inMemory: boolean;
}

/** A regular file at one moment. Times are in milliseconds since 1970. */
export interface SeenFile {
  /** It stays the same when the file is renamed or deleted. */
  id: string;
  path: string;
  /** The space that it takes, which for a sparse file is less than its length. */
  size: number;
  /** Where the file system keeps no such time, it is the time of the last change. */
  bornAt: number;
  changedAt: number;
  deleted: boolean;
}

/** What a process has written so far. On Linux that takes in the children that it has waited for. */
export interface Written {
  /** Bytes that are bound for a disk. Absent where the system does not count those apart. */
  toDisk: number | undefined;
  /** Bytes to files of any kind, and on most systems to pipes too. */
  toAnything: number;
  operations: number;
}

/** In bytes. `free` leaves out what is reserved for the administrator. */
export interface Space {
  total: number;
  free: number;
}
