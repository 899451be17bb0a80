if (!process.env.BERTH_TEST_ISOLATED) {
  throw new Error('These tests signal processes and edit settings. Run them with `npm test`, which isolates them.');
}
