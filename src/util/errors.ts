export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && "code" in error ? String(error.code) : undefined;

/** An error and what caused it, the root cause last. */
export const causesOf = (error: unknown): unknown[] => [
  error,
  ...(error instanceof Error && error.cause ? causesOf(error.cause) : []),
];

/** For `.catch`: a missing file gives undefined, any other failure stays one. */
export function unlessMissing(error: unknown): undefined {
  if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined;
  throw error;
}

const STORAGE_CAUSES: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file has reached its size limit",
  EROFS: "the storage is read-only",
  EACCES: "the storage is not writable",
  EPERM: "the storage is not writable",
};

class StorageError extends Error {
  constructor(path: string, cause: unknown) {
    const why = STORAGE_CAUSES[codeOf(cause) ?? ""] ?? messageOf(cause);
    super(`Simmer cannot save to ${path}: ${why}. What was saved before is intact.`, { cause });
  }
}

export function storing<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    throw new StorageError(path, error);
  }
}
