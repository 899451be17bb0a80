// An agent for the tests: runs each line of its input in a shell and reports the outcome, until the input ends.
const { exec } = require('node:child_process');
const { createInterface } = require('node:readline');

createInterface({ input: process.stdin })
  .on('line', (line) => {
    const [id, script] = JSON.parse(line);
    exec(script, (error, stdout, stderr) =>
      console.log(JSON.stringify({ id, status: error?.code ?? 0, stdout, stderr })),
    );
  })
  .on('close', () => process.exit(0));
