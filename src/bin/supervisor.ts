import { supervise } from '../supervisor/main.js';
import { errorMessage } from '../system/errors.js';
import { berthPaths } from '../system/paths.js';
import { say } from '../system/printable.js';

supervise(berthPaths()).catch((error: unknown) => {
  // The client that started this process reads the line and passes it on.
  say(errorMessage(error));
  process.exit(1);
});
