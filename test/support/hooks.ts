// Gives a test a place to register its clean-up, which runs even when it fails.
const cleanups: (() => unknown)[] = [];

export function afterTest(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export async function cleanUp() {
  const failures = [];
  for (const cleanup of cleanups.splice(0).reverse()) {
    try {
      await cleanup();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

export const mochaHooks = {
  // Reported this way, a failure fails its test and does not end the run.
  async afterEach() {
    await cleanUp().catch((error) => this.test.error(error));
  },
};
