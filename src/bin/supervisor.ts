import { berthPaths } from '../platform/paths.js';
import { supervise } from '../supervisor/main.js';
import { errorMessage } from '../text/errors.js';
import { say } from '../text/printable.js';

supervise(berthPaths()).catch((error: unknown) => {
  // The client that started this process reads the line and passes it on.
  say(errorMessage(error));
  process.exit(1);
});
