let trim: Promise<((padding: bigint) => unknown) | undefined> | undefined;

async function loadTrim(): NonNullable<typeof trim> {
  const { dlopen } = await import('node:ffi');
  return dlopen('libc.so.6', { malloc_trim: { arguments: ['u64'], return: 'i32' } }).functions.malloc_trim;
}

/**
 * Gives the kernel back what has been freed. glibc would keep it resident for good, and the governor could not
 * tell it from memory in use. Where there is no such call, as with musl or on macOS, the squeeze is just harder.
 */
export async function returnFreedMemory(): Promise<void> {
  trim ??= loadTrim().catch(() => undefined);
  (await trim)?.(0n);
}
