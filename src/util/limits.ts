// The sizes past which Simmer refuses or cuts. docs/settings.md lists them for users.

export const MEGABYTE = 2 ** 20;

export const MAX_FILE_BYTES = 50 * MEGABYTE;
/** Anthropic takes 10 MB in base64. */
export const MAX_IMAGE_BYTES = 7 * MEGABYTE;
export const MAX_IMAGE_SIDE_PIXELS = 8000;
export const MAX_PAGE_BYTES = 10 * MEGABYTE;
/** Of a workspace, for what its commands change. */
export const MAX_TRACKED_PATHS = 500_000;
export const MAX_COPIED_BYTES = 2048 * MEGABYTE;
/** Up to this size, even an ignored file is copied: it may be a .env. */
export const SMALL_FILE_BYTES = MEGABYTE;
/** Of one command's output, kept for `recall`. */
export const MAX_OUTPUT_LENGTH = 32 * MEGABYTE;
/** Of a background job's, for the user to open. */
export const MAX_JOB_OUTPUT_LENGTH = 4 * MEGABYTE;
/** Of secret and self-running files, each of which the sandbox covers with a mount of its own. */
export const MAX_GUARDED_PATHS = 1000;

export const WAY_COUNT = { least: 2, most: 3 };

/** Characters of one result or attachment that enter the prompt: about a tenth of a small window. */
export const resultLimit = (window: number): number => Math.min(40_000, Math.floor(window * 0.3));

export const megabytes = (bytes: number): string => `${Number((bytes / MEGABYTE).toFixed(1))} MB`;
