// A vitest reporter. Vitest keeps the error of a test that passed on a later try, but does not print it.
export default class FirstTries {
  onTestCaseResult(test) {
    if (!test.diagnostic()?.flaky) return;
    const [{ message, diff = '', stack = '' }] = test.result().errors;
    const place = /test\/\S+\.test\.ts:\d+/.exec(stack)?.[0] ?? test.module.moduleId;
    for (const line of [`${place}: ${test.fullName}`, ...`${message}\n${diff}`.trim().split('\n').slice(0, 30)])
      console.log(`First try: ${line}`);
  }
}
